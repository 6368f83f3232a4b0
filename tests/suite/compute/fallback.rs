//! What happens when the GPU fails, strays or is not ready.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use shaderfit::internals::engine::RunError;
use shaderfit::internals::gpu::Gpu;
use shaderfit::internals::passes::PassName;
use shaderfit::{Cancel, Device, Devices, Inputs, Picture, Runtime, Scene, Shader, Size};

use super::{
    BEST, MODEST, MODEST_GPU, PLAIN, assert_agrees, discs, gradient, modest_gpu, ramp, shader,
    with_channel,
};
use crate::shaders::{GPU, mean_error};

/// The `gpu` device, and what it has said.
fn with_fallback(gpu: &Gpu) -> (Runtime, Arc<Mutex<Vec<String>>>) {
    let notices = Arc::new(Mutex::new(vec![]));
    let heard = notices.clone();
    let devices = Devices {
        gpu: Some(gpu.clone()),
        notify: Some(Arc::new(move |notice| {
            heard.lock().unwrap().push(notice.to_owned())
        })),
        ..Devices::default()
    };
    (devices.runtime(Device::Gpu).unwrap(), notices)
}

fn render(shader: &Shader, runtime: &Runtime) -> Result<Picture, RunError> {
    let size = Size::new(4, 2).unwrap();
    let scene = Scene::new(shader, &shader.unfixed(), &Inputs::default(), size, runtime).unwrap();
    scene.render(&shader.values(), &Default::default())
}

#[test]
fn the_cpu_stands_in_for_a_compiler_that_there_is_no_time_for() {
    let (shader, size) = (discs(), Size::new(70, 50).unwrap());
    let (runtime, notices) = with_fallback(&GPU);
    // The budget is spent, but this work may not be cut short, as when a fit measures its result.
    let hurried = Cancel::default().limited_to(Some(Duration::ZERO));
    hurried.set_deadline(Duration::MAX, Duration::MAX);
    let [drawn, expected] = [runtime, Runtime::default()].map(|runtime| {
        let scene = Scene::new(
            &shader,
            &shader.unfixed(),
            &Inputs::default(),
            size,
            &runtime,
        );
        scene.unwrap().render(&shader.values(), &hurried).unwrap()
    });
    assert!(mean_error(&drawn, &expected) < 1e-9);
    assert!(notices.lock().unwrap().is_empty());
}

#[test]
fn a_long_loop_is_never_silently_cut_short() {
    // lavapipe stops a thread's loops after 65,535 iterations. Hardware runs both to the end.
    for iterations in [60_000, 100_000] {
        let body = format!(
            "uint n = uint(p.x); for (int i = 0; i < {iterations}; i++) n = n * 5u + 1u; c.r = float(n >> 24) / 256.;"
        );
        let (shader, (runtime, notices)) = (shader("", &body), with_fallback(&GPU));
        let expected = render(&shader, &Runtime::default()).unwrap();
        assert_eq!(
            render(&shader, &runtime).unwrap().pixels(),
            expected.pixels()
        );
        let notices = notices.lock().unwrap();
        assert!(
            (notices.iter()).all(|notice| notice.contains("more iterations than the GPU allows"))
        );
    }
}

#[test]
fn the_cpu_carries_on_when_a_tape_does_not_fit() {
    let body = "float t = p.x; for (int i = 0; i < 3000; i++) t -= .0002 * t * t; c.r = .1 * t;";
    let (runtime, notices) = with_fallback(&GPU);
    assert_agrees(&shader("", body), &ramp(8, 8), &runtime);
    assert!(notices.lock().unwrap()[0].contains("too many iterations to differentiate"));
}

#[test]
fn the_cpu_carries_on_when_the_gpu_computes_something_else() {
    // Subnormal numbers, which hardware takes as 0 and has no reciprocal for.
    let shader = shader(
        "",
        "c.r = .1 * (p.x * 1e-20 * 1e-21) / (p.y * 1e-20 * 1e-21);",
    );
    let (runtime, notices) = with_fallback(&MODEST_GPU);
    let [expected, unchecked, checked] =
        [&Runtime::default(), &MODEST, &runtime].map(|runtime| render(&shader, runtime).unwrap());
    assert_ne!(unchecked.pixels(), expected.pixels());
    assert_eq!(checked.pixels(), expected.pixels());
    assert!(notices.lock().unwrap()[0].contains("differ"));
}

#[test]
fn an_endless_loop_is_the_shaders_fault() {
    let shader = shader("", "while (c.r < p.x) c.r *= .5;");
    let (runtime, notices) = with_fallback(&GPU);
    assert!(matches!(
        render(&shader, &runtime),
        Err(RunError::Endless(_))
    ));
    assert!(notices.lock().unwrap().is_empty());
}

#[test]
fn the_cpu_carries_on_when_the_device_is_lost() {
    let (gpu, target) = (modest_gpu(), ramp(16, 16));
    let (runtime, notices) = with_fallback(&gpu);
    let known = shader("", "c.rg = p * .03;");
    assert_agrees(&known, &target, &runtime);
    assert!(notices.lock().unwrap().is_empty());
    gpu.device.destroy();
    assert_agrees(&known, &target, &runtime);
    assert_agrees(&shader("", "c.gb = p * .02;"), &target, &runtime);
    let notices = notices.lock().unwrap();
    assert!(
        notices.len() == 1 && notices[0].contains("carrying on with the CPU"),
        "{notices:?}"
    );
}

#[test]
fn the_cpu_carries_on_when_a_texture_does_not_fit() {
    let target = with_channel(ramp(16, 16), ramp(130, 130));
    let (runtime, notices) = with_fallback(&MODEST_GPU);
    assert_agrees(
        &shader("", "c = .8 * texture(iChannel0, p * .03);"),
        &target,
        &runtime,
    );
    assert_eq!(notices.lock().unwrap().len(), 1);
}

#[test]
fn an_unknown_adapter_is_an_error_unless_the_cpu_is_chosen() {
    let devices = Devices {
        adapter: Some("no such adapter".into()),
        ..Devices::default()
    };
    let works =
        [Device::Auto, Device::Gpu, Device::Cpu].map(|device| devices.runtime(device).is_ok());
    assert_eq!(works, [false, false, true]);
}

#[test]
fn a_gradient_that_hangs_on_last_bits_is_computed_exactly_and_stays_on_the_gpu() {
    // Hardware has its own quotient, and Mesa takes `x + big - big` as `x`.
    let body = "float big = float(1 << 22), sum = p.x / float(29) + big;
        c.rgb = vec3(.9, .7, .5) * vec3(fract(p.x / p.y * big), sum - big, sum / big);";
    let (shader, target) = (shader("", body), ramp(24, 16));
    let (runtime, notices) = with_fallback(&GPU);
    let exact = Runtime {
        passes: BEST.passes.without(PassName::Approximate),
        ..BEST.clone()
    };
    let plain = |runtime| gradient(&shader, &target, runtime, PLAIN).by_wire;
    assert_ne!(plain(&BEST), plain(&exact));
    assert_eq!(plain(&runtime), plain(&exact));
    assert!(notices.lock().unwrap().is_empty());
}
