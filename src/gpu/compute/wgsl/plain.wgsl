// For approximate arithmetic, and for a software adapter, which divides and takes roots on the CPU
// and whose `fma` may round twice.

fn divide(a: f32, b: f32) -> f32 {
    return a / b;
}

fn root(a: f32) -> f32 {
    return sqrt(a);
}
