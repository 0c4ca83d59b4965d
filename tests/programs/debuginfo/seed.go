// Usage: seed COUNT
package main

import (
	"fmt"
	"os"
	"strconv"
)

//go:noinline
func fill(cells []int32) {
	for i := range cells {
		cells[i] = 1 // @fill
	}
}

//go:noinline
func sum(cells []int32) (total int64) {
	for i := range cells {
		total += int64(cells[i]) // @sum
	}
	return total
}

func main() {
	count, _ := strconv.Atoi(os.Args[1])
	cells := make([]int32, count)
	fill(cells)
	fmt.Println(sum(cells))
}
