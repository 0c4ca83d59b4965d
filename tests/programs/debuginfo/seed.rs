// Usage: seed COUNT

#[inline(never)]
fn fill(cells: &mut [i32]) {
    for cell in cells {
        *cell = 1; // @fill
    }
}

#[inline(never)]
fn sum(cells: &[i32]) -> i64 {
    let mut total = 0;
    for cell in cells {
        total += *cell as i64; // @sum
    }
    total
}

fn main() {
    let count = std::env::args().nth(1).unwrap().parse().unwrap();
    let mut cells = vec![0; count]; // @allocate
    fill(&mut cells);
    println!("{}", sum(&cells));
}
