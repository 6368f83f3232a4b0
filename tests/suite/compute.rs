//! The GPU's engine against the CPU's.

use std::sync::{Arc, LazyLock, Mutex};

use shaderfit::engine::{Batch, Job, Plan, RunError, SlotMode};
use shaderfit::fit::{Gradient, Objective, Temperatures};
use shaderfit::gpu::{Compute, Gpu, Native};
use shaderfit::ir::{Builder, Def, FALSE, Folding, Op, TRUE};
use shaderfit::picture::Channel;
use shaderfit::{
    Control, Device, Devices, Disagreement, Inputs, Picture, Runtime, Scene, Settings, Shader,
    Size, Target, fit,
};
use strum::VariantArray;

use crate::shaders::{GPU, draw, shadertoy};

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

fn shader(globals: &str, body: &str) -> Shader {
    Shader::from_text("test.glsl", shadertoy(globals, body)).unwrap()
}

fn ramp(width: u32, height: u32) -> Target {
    let ramp = shader("", "c.rgb = vec3(p / iResolution.xy, .4);");
    let size = Size { width, height };
    ramp.render(size, &Inputs::default()).unwrap().into()
}

fn objective(shader: &Shader, target: &Target, runtime: &Runtime) -> Objective<'static> {
    let settings = Settings {
        runtime: runtime.clone(),
        ..Settings::default()
    };
    let targets = std::slice::from_ref(target);
    Objective::new(shader, &shader.unfixed(), targets, &settings, &|| false).unwrap()
}

fn gradient(shader: &Shader, target: &Target, runtime: &Runtime) -> Result<Gradient, RunError> {
    objective(shader, target, runtime).gradient(&shader.values(), Temperatures::default())
}

#[track_caller]
fn assert_agrees(shader: &Shader, target: &Target, runtime: &Runtime) {
    let expected = gradient(shader, target, &Runtime::default()).unwrap();
    let got = gradient(shader, target, runtime).unwrap();
    let largest = expected
        .by_wire
        .iter()
        .fold(0.0, |most, slope| slope.abs().max(most));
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

#[test]
fn every_operation_means_the_same_at_awkward_values() {
    let floats = [
        0.0,
        -0.0,
        1.0,
        -1.0,
        0.5,
        -2.5,
        3.5,
        3.0,
        6.0,
        0.1,
        1e-12,
        8_388_609.0,
    ];
    let extremes = [
        2_147_483_648.0,
        -3e9,
        f32::INFINITY,
        f32::NEG_INFINITY,
        f32::NAN,
    ];
    let values = floats.into_iter().chain(extremes).map(f32::to_bits);
    let values: Vec<u32> = values
        .chain([1, 7, 33, 0x7fff_ffff, TRUE - 6, TRUE])
        .collect();
    let pairs = values
        .iter()
        .flat_map(|&a| values.iter().map(move |&b| (a, b)));
    let points: Vec<[u32; 4]> = pairs
        .zip([TRUE, FALSE].into_iter().cycle())
        .map(|((a, b), truth)| [a, b, 0.25f32.to_bits(), truth])
        .collect();
    let columns = |op| {
        if op == Op::Select {
            [3, 0, 1]
        } else {
            [0, 1, 2]
        }
    };

    let builder = Builder::new(Folding {
        identities: false,
        absorb: false,
    });
    let program = builder.finish(Op::VARIANTS.iter().map(|&op| {
        let [a, b, c] = columns(op).map(|column| builder.add(Def::Column(column as u32)));
        match op.arity() {
            1 => a.unary(op),
            2 => a.binary(op, b),
            _ => a.ternary(op, b, c),
        }
    }));
    let plan = Plan {
        program,
        culling: None,
        slots: SlotMode::Summed,
        passes: BEST.passes,
    };
    let as_floats: Vec<_> = points
        .iter()
        .map(|point| point.map(f32::from_bits))
        .collect();
    let job = Job {
        wires: &[],
        inputs: &[],
        texels: &Arc::default(),
        batch: &Batch::of_points(&as_floats, 0.0),
        interrupted: &|| false,
    };
    let results = BEST.engine.load(&plan).unwrap().run(&job).unwrap().samples;

    let mut wrong = vec![];
    for (column, &op) in Op::VARIANTS.iter().enumerate() {
        use Op::*;
        let computes = matches!(
            op,
            Add | Sub | Mul | Div | Fma | Fnma | Sqrt | Floor | Ceil | Round | Trunc
        );
        let reads_floats = computes || matches!(op, Min | Max | Less | LessEq | Equal);
        for (sample, point) in points.iter().enumerate() {
            let operands = columns(op).map(|column| point[column]);
            // GPUs may take a subnormal number as 0.
            if reads_floats
                && operands
                    .iter()
                    .any(|&bits| f32::from_bits(bits).is_subnormal())
            {
                continue;
            }
            let (got, expected) = (
                results.get(sample, column),
                f32::from_bits(op.eval(operands)),
            );
            let rounds_twice =
                matches!(op, Fma | Fnma) && (got - expected).abs() < 2e-7 * expected.abs().max(1.0);
            let is_same_number = got == expected || got.is_nan() && expected.is_nan();
            if !(got.to_bits() == expected.to_bits() || computes && is_same_number || rounds_twice)
            {
                wrong.push(format!("{op:?} of {operands:x?} is {:x}", got.to_bits()));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn branches_and_functions_have_the_same_gradient() {
    let body = "vec2 q = p / 23.; c.rgb = vec3(.5 + .3 * sin(4.1 * q.x), exp(-1.7 * q.y), .2);
        if (length(q - vec2(.9, .7)) < .43) c.b = pow(q.x + .2, 1.3) * atan(q.y, .8) * .4;";
    assert_both_agree(&shader("", body), &ramp(75, 41));
}

#[test]
fn a_nan_does_not_equal_itself() {
    let body = "float z = sqrt(p.x - 7.3); c.rg = vec2(z == z ? .2 * z : .6, z <= z ? .1 : .9);";
    assert_both_agree(&shader("", body), &ramp(24, 8));
}

#[test]
fn a_slope_that_is_not_finite_spoils_only_its_own_pixel() {
    let body = "c.rg = vec2(.02 * p.x, sqrt(.01 * (p.x - 4.5)) + sqrt(p.y * .02));";
    assert_both_agree(&shader("", body), &ramp(24, 16));
}

#[test]
fn a_tape_grows_to_fit_loops_that_differ_by_pixel() {
    let body = "float t = .1; while (t < p.x / 9.) t = t * 1.013 + .021;
        c.rgb = vec3(.2 * t, .3, .1 * t);";
    let (shader, target) = (shader("", body), ramp(40, 9));
    let plain = shaderfit::autodiff::PerFamily([Some(0.0); 4]);
    let [expected, best, modest] = [&Runtime::default(), &BEST, &MODEST].map(|runtime| {
        let objective = objective(&shader, &target, runtime);
        objective.gradient(&shader.values(), plain).unwrap().by_wire
    });
    assert!(expected.iter().any(|slope| slope.abs() > 0.01));
    for (got, expected) in best.iter().chain(&modest).zip(expected.iter().cycle()) {
        assert!(
            (got - expected).abs() <= 1e-3 * expected.abs(),
            "{got} is not {expected}"
        );
    }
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

#[test]
fn culled_loops_have_the_same_gradient() {
    assert_both_agree(&discs(), &ramp(70, 50));
}

#[test]
fn a_table_that_each_pixel_indexes_has_the_same_gradient() {
    let table = "const float T[5] = float[](.1, .7, .3, .9, .5); // @fit";
    let body = "c.rg = vec2(T[int(p.x) % 5], T[int(p.x + p.y) % 3]);";
    assert_both_agree(&shader(table, body), &ramp(20, 20));
}

#[test]
fn textures_have_the_same_gradient() {
    let mut target = ramp(24, 24);
    target.inputs.channels[0] = Some(Channel {
        picture: ramp(9, 7).picture,
        wrap: Default::default(),
        filter: Default::default(),
    });
    let shader = shader("", "c = .8 * texture(iChannel0, p.yx * .031 + .11);");
    assert_agrees(&shader, &target, &BEST);
}

#[test]
fn sums_are_the_same_bits_however_the_work_is_paced() {
    let (shader, target) = (shader("", "c.rgb = vec3(p * .003, .6);"), ramp(256, 200));
    let objective = objective(&shader, &target, &BEST);
    let sums = || {
        objective
            .gradient(&shader.values(), Temperatures::default())
            .unwrap()
            .by_wire
    };
    let first = sums();
    assert!((0..4).all(|_| sums() == first));
    assert_both_agree(&shader, &target);
}

#[test]
fn hops_share_submissions_and_recover_the_same_disc_as_alone() {
    let disc = |numbers: &str| {
        let globals = format!("const vec3 DISC = vec3({numbers}); // @fit");
        // The green is out of reach, so the search goes on to its hops.
        let body = "c.rb = vec2(distance(p / 48., DISC.xy) < DISC.z);";
        shader(&globals, body)
    };
    let truth = shader(
        "",
        "c.rb = vec2(distance(p / 48., vec2(.6, .4)) < .25); c.g = .1;",
    );
    let picture = truth.render(Size::new(48, 48).unwrap(), &Inputs::default());
    let targets = [picture.unwrap().into()];
    let fit_on = |threads| {
        let engine = Arc::new(Compute::new(&GPU).unwrap());
        let settings = Settings {
            runtime: Runtime {
                engine: engine.clone(),
                ..Runtime::default()
            },
            steps: Some(120),
            ..Settings::default()
        };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let run = || {
            fit(
                &disc(".5, .5, .2"),
                &targets,
                &settings,
                &Control::default(),
            )
        };
        let fitted = pool.unwrap().install(run).unwrap();
        (fitted.shader.values(), engine.traffic())
    };
    let ((alone, _), (together, traffic)) = (fit_on(1), fit_on(8));
    assert_eq!(alone, together);
    assert!(traffic.submissions < traffic.orders, "{traffic:?}");
    for (found, wanted) in together.iter().zip([0.6, 0.4, 0.25]) {
        assert!((found - wanted).abs() < 0.005, "{together:?}");
    }
}

#[test]
fn the_cpu_stands_in_for_a_compiler_that_there_is_no_time_for() {
    let devices = Devices {
        gpu: Some(GPU.clone()),
        deadline: Some(std::time::Instant::now()),
        ..Devices::default()
    };
    assert_agrees(
        &discs(),
        &ramp(70, 50),
        &devices.runtime(Device::Gpu).unwrap(),
    );
}

fn render(shader: &Shader, runtime: &Runtime) -> Result<Picture, RunError> {
    let size = Size::new(4, 2).unwrap();
    let scene = Scene::new(shader, &shader.unfixed(), &Inputs::default(), size, runtime).unwrap();
    scene.render(&shader.values(), &|| false)
}

#[test]
fn a_long_loop_is_never_silently_cut_short() {
    // The first is too long for lavapipe, and the second for any GPU.
    for turns in [100_000, 300_000] {
        let body = format!(
            "uint n = uint(p.x); for (int i = 0; i < {turns}; i++) n = n * 5u + 1u; c.r = float(n >> 24) / 256.;"
        );
        let (shader, (runtime, notices)) = (shader("", &body), with_fallback(&GPU));
        let expected = render(&shader, &Runtime::default()).unwrap();
        assert_eq!(
            render(&shader, &runtime).unwrap().pixels(),
            expected.pixels()
        );
        let notices = notices.lock().unwrap();
        assert!(turns < 300_000 || notices[0].contains("more turns than the GPU allows"));
    }
}

#[test]
fn the_cpu_carries_on_when_a_tape_does_not_fit() {
    let body = "float t = p.x; for (int i = 0; i < 3000; i++) t -= .0002 * t * t; c.r = .1 * t;";
    let (runtime, notices) = with_fallback(&GPU);
    assert_agrees(&shader("", body), &ramp(8, 8), &runtime);
    assert!(notices.lock().unwrap()[0].contains("too many turns to differentiate"));
}

#[test]
fn a_tape_that_only_just_fits_stays_on_the_gpu() {
    let body = "float t = p.x; for (int i = 0; i < 1900; i++) t -= .0002 * t * t; c.r = .1 * t;";
    assert_agrees(&shader("", body), &ramp(8, 8), &BEST);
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
    assert_eq!(render(&shader, &runtime).err(), Some(RunError::Endless));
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
    let mut target = ramp(16, 16);
    target.inputs.channels[0] = Some(Channel {
        picture: ramp(130, 130).picture,
        wrap: Default::default(),
        filter: Default::default(),
    });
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

fn disagreement(shader: &Shader) -> Option<Disagreement> {
    let inputs = Inputs::default();
    let native = Native::new(&GPU, shader.module()).unwrap();
    let picture = native.render(&shader.values(), &inputs, Size::new(48, 32).unwrap());
    Disagreement::find(shader, &inputs, &picture.unwrap()).unwrap()
}

#[test]
fn a_sine_hash_is_named_where_it_changes_the_picture() {
    let hash =
        "\nfloat hash(vec2 p) { return fract(sin(dot(p, vec2(12.9898, 78.233))) * 4375854.5); }";
    assert!(disagreement(&shader(hash, "c.r = .5 + .001 * hash(p);")).is_none());
    let found = disagreement(&shader(hash, "c.r = hash(p);")).unwrap();
    let advice = found.to_string();
    assert!(
        advice.contains("test.glsl:2:") && advice.contains("float portableHash"),
        "{advice}"
    );
}

#[test]
fn the_portable_hash_is_the_same_noise_everywhere() {
    let wgsl = |globals: &str, value: &str| {
        let entry = "@fragment fn main(@builtin(position) p: vec4f) -> @location(0) vec4f";
        Shader::from_text(
            "test.wgsl",
            format!("{globals}\n{entry} {{ return vec4f({value}); }}"),
        )
        .unwrap()
    };
    let glsl = |globals: &str, value: &str| shader(globals, &format!("c = vec4({value});"));
    for write in [&glsl as &dyn Fn(&str, &str) -> Shader, &wgsl] {
        let hashes = write("", "fract(sin(p.x) * 43758.5)")
            .source()
            .sine_hashes()
            .unwrap();
        let (shader, inputs) = (
            write(hashes.portable, "portableHash(p.xy - 9.)"),
            Inputs::default(),
        );
        let native = draw(shader.source(), &inputs, 32, 32);
        assert_eq!(
            shader.render(native.size(), &inputs).unwrap().pixels(),
            native.pixels()
        );
        let bright = native
            .pixels()
            .iter()
            .filter(|pixel| pixel[0] > 0.5)
            .count();
        assert!(
            (450..574).contains(&bright),
            "{bright} of 1024 pixels are bright"
        );
    }
}
