// Rust's allocator, reached through Vec and Box.

// Debian 12's Rust is too old for std::hint::black_box.
fn black_box<T>(value: T) -> T {
    unsafe { std::arch::asm!("/* {} */", in(reg) &value) };
    value
}

struct Point {
    x: u64,
    y: u64,
}

fn main() {
    let mut points: Vec<Point> = Vec::with_capacity(1000); // @vector
    for i in 0..1000 {
        points.push(Point { x: i, y: 2 * i });
    }
    let sum: u64 = black_box(&points).iter().map(|point| black_box(point).y).sum();
    let boxed = black_box(Box::new(Point { x: sum, y: 0 })); // @box
    black_box(boxed.x);
}
