//! The GPU's engine against the CPU's.

mod agreement;
mod fallback;
mod hashes;
mod operations;

use std::sync::{Arc, LazyLock};

use shaderfit::fit::{Gradient, Objective, Temperatures};
use shaderfit::internals::autodiff::PerFamily;
use shaderfit::internals::gpu::{Compute, Gpu};
use shaderfit::picture::Channel;
use shaderfit::{Inputs, Runtime, Settings, Shader, Size, Target};

use crate::shaders::{GPU, shadertoy};

/// With no edges, a gradient is nothing but sums, which a GPU approximates.
const PLAIN: Temperatures = PerFamily([Some(0.0); 4]);

/// With no CPU to fall back on.
static BEST: LazyLock<Runtime> = LazyLock::new(|| alone(&GPU));
static MODEST: LazyLock<Runtime> = LazyLock::new(|| alone(&MODEST_GPU));
static MODEST_GPU: LazyLock<Gpu> = LazyLock::new(modest_gpu);

fn alone(gpu: &Gpu) -> Runtime {
    Runtime {
        engine: Arc::new(Compute::new(gpu).unwrap()),
        ..Runtime::default()
    }
}

/// A device of its own, with no subgroups and with buffers of 256 KiB. It passes for hardware.
fn modest_gpu() -> Gpu {
    let wishes = |_: &_| wgpu::DeviceDescriptor {
        required_limits: wgpu::Limits {
            max_storage_buffer_binding_size: 1 << 18,
            ..Default::default()
        },
        ..Default::default()
    };
    let mut gpu = Gpu::open_with(None, wishes).unwrap();
    gpu.info.device_type = wgpu::DeviceType::IntegratedGpu;
    gpu
}

fn shader(globals: &str, body: &str) -> Shader {
    Shader::from_text("test.glsl", shadertoy(globals, body)).unwrap()
}

fn ramp(width: u32, height: u32) -> Target {
    let ramp = shader("", "c.rgb = vec3(p / iResolution.xy, .4);");
    let size = Size { width, height };
    ramp.render(size, &Inputs::default()).unwrap().into()
}

fn with_channel(mut target: Target, texture: Target) -> Target {
    target.inputs.channels[0] = Some(Channel {
        picture: texture.picture,
        wrap: Default::default(),
        filter: Default::default(),
    });
    target
}

fn objective(shader: &Shader, target: &Target, runtime: &Runtime) -> Objective {
    let settings = Settings {
        runtime: runtime.clone(),
        ..Settings::default()
    };
    let targets = std::slice::from_ref(target);
    Objective::new(
        shader,
        &shader.unfixed(),
        targets,
        &settings,
        &Default::default(),
    )
    .unwrap()
}

fn gradient(
    shader: &Shader,
    target: &Target,
    runtime: &Runtime,
    temperatures: Temperatures,
) -> Gradient {
    objective(shader, target, runtime)
        .gradient(&shader.values(), temperatures)
        .unwrap()
}

#[track_caller]
fn assert_agrees(shader: &Shader, target: &Target, runtime: &Runtime) {
    for temperatures in [Temperatures::default(), PLAIN] {
        let [got, expected] = [runtime, &Runtime::default()]
            .map(|runtime| gradient(shader, target, runtime, temperatures));
        assert_near(&got, &expected);
    }
}

#[track_caller]
fn assert_near(got: &Gradient, expected: &Gradient) {
    let largest = expected
        .by_wire
        .iter()
        .fold(0.0, |most, derivative| derivative.abs().max(most));
    assert!(largest > 0.0, "the shader has no gradient to compare");
    assert!(
        (got.loss / expected.loss - 1.0).abs() < 1e-4,
        "{got:?} is not {expected:?}"
    );
    for (wire, (got, expected)) in got.by_wire.iter().zip(&expected.by_wire).enumerate() {
        assert!(
            (got - expected).abs() < 2e-3 * largest,
            "wire {wire}: {got} is not {expected}"
        );
    }
}

#[track_caller]
fn assert_both_agree(shader: &Shader, target: &Target) {
    assert_agrees(shader, target, &BEST);
    assert_agrees(shader, target, &MODEST);
}

/// Two culled loops over a table of 70 discs.
fn discs() -> Shader {
    let mut random = fastrand::Rng::with_seed(1);
    let mut disc = |_| {
        let [x, y, radius, shade] = [70.0, 50.0, 6.0, 1.0].map(|most| most * random.f32());
        format!("vec4({x:.3}, {y:.3}, {radius:.3}, {shade:.3})")
    };
    let discs: Vec<_> = (0..70).map(&mut disc).collect();
    let globals = format!(
        "const vec4 D[70] = vec4[]({}); // @fit
         float cover(vec2 p, vec4 d) {{ return smoothstep(1., -1., distance(p, d.xy) - d.z); }}",
        discs.join(", ")
    );
    let body = "for (int i = 0; i < 70; i++) c.r = mix(c.r, D[i].w, cover(p, D[i]));
        for (int i = 0; i < 41; i++) c.g += .3 * cover(p.yx, D[i]);";
    shader(&globals, body)
}
