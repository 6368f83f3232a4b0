// GPUs divide and take roots to within a few last bits. One Newton step rounds them as a CPU does.

const LARGEST = 0x1.fffffep127f;

fn divide(a: f32, b: f32) -> f32 {
    let inverse = 1.0 / b;
    let rough = fma(a, inverse, near.header.minus_zero);
    let mended = fma(fma(-rough, b, a), inverse, rough);
    // The step would make a NaN of an infinity, and lose a zero's sign.
    return select(rough, mended, abs(mended) > 0.0);
}

fn root(a: f32) -> f32 {
    let inverse = inverseSqrt(a);
    let rough = fma(a, inverse, near.header.minus_zero);
    let miss = fma(-rough, rough, a);
    return select(fma(miss, 0.5 * inverse, rough), a, (a == 0.0) | (a > LARGEST));
}
