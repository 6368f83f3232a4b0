//! Compile, render, gradient and whole fits, over the gallery, on small and large pictures.
//!
//! `cargo bench -- gradient` runs one kind.

use divan::Bencher;
use divan::counter::ItemsCount;
use shaderfit::fit::Objective;
use shaderfit::internals::autodiff::PerFamily;
use shaderfit::internals::gallery::{EXAMPLES, Example};
use shaderfit::{Control, Picture, Runtime, Scene, Settings, Shader, Size, Target, fit};

fn main() {
    // As in a fit, work is handed out from within the pool.
    rayon::scope(|_| divan::main());
}

fn names() -> impl Iterator<Item = &'static str> {
    EXAMPLES.iter().map(|example| example.name)
}

fn load(name: &str, side: u32) -> (Shader, Target) {
    let example = Example::named(name).unwrap();
    let mut target = Target::from(
        Picture::decode(example.target)
            .unwrap()
            .resized(Size::new(side, side).unwrap()),
    );
    target.inputs = shaderfit::Inputs::at(Some(example.time), None, true);
    target.inputs.channels[0] = example
        .channel
        .map(|bytes| Picture::decode(bytes).unwrap().into());
    (Shader::from_text(name, example.shader).unwrap(), target)
}

/// From text to a first gradient, with a line that no cache has seen.
#[divan::bench(args = names(), sample_count = 10)]
fn compile(bencher: Bencher, name: &str) {
    let (shader, target) = load(name, 8);
    let mut edit = 0;
    bencher.bench_local(|| {
        edit += 1;
        let text = shader.source().text().replace("mainImage", "drawn")
            + &format!(
                "\nvoid mainImage(out vec4 c, vec2 p) {{ drawn(c, p); c += float({edit} + 1); }}"
            );
        let shader = Shader::from_text(name, text).unwrap();
        let objective = Objective::new(
            &shader,
            &shader.unfixed(),
            std::slice::from_ref(&target),
            &Settings::default(),
            &Default::default(),
        )
        .unwrap();
        objective
            .gradient(&shader.values(), PerFamily::default())
            .unwrap()
    });
}

#[divan::bench(args = names(), consts = [64, 1024], max_time = 0.5)]
fn render<const SIDE: u32>(bencher: Bencher, name: &str) {
    let (shader, target) = load(name, SIDE);
    let scene = Scene::new(
        &shader,
        &shader.unfixed(),
        &target.inputs,
        target.picture.size(),
        &Runtime::default(),
    )
    .unwrap();
    bencher
        .counter(ItemsCount::new(SIDE * SIDE))
        .bench_local(|| scene.render(&shader.values(), &Default::default()).unwrap());
}

#[divan::bench(args = names(), consts = [64, 1024], max_time = 0.5)]
fn gradient<const SIDE: u32>(bencher: Bencher, name: &str) {
    time_gradient(bencher, name, SIDE, 0.0);
}

#[divan::bench(args = names(), consts = [64, 1024], max_time = 0.5)]
fn gradient_with_edges<const SIDE: u32>(bencher: Bencher, name: &str) {
    time_gradient(bencher, name, SIDE, 1.0);
}

fn time_gradient(bencher: Bencher, name: &str, side: u32, temperature: f32) {
    let (shader, target) = load(name, side);
    let objective = Objective::new(
        &shader,
        &shader.unfixed(),
        &[target],
        &Settings::default(),
        &Default::default(),
    )
    .unwrap();
    bencher
        .counter(ItemsCount::new(side * side))
        .bench_local(|| {
            objective
                .gradient(&shader.values(), PerFamily([Some(temperature); 4]))
                .unwrap()
        });
}

#[divan::bench(args = names(), consts = [128, 2048], sample_count = 2)]
fn fit_300_steps<const SIDE: u32>(bencher: Bencher, name: &str) {
    let (shader, target) = load(name, SIDE);
    let settings = Settings {
        steps: Some(300),
        ..Settings::default()
    };
    bencher.bench_local(|| {
        fit(
            &shader,
            std::slice::from_ref(&target),
            &settings,
            &Control::default(),
        )
        .unwrap()
        .error_after
    });
}
