//! Random programs, with their derivatives, against the CPU.

use super::*;
use crate::cpu::Cpu;
use crate::cpu::tests::{bits, with_derivatives};
use crate::passes::Passes;

/// Of programs that do not hang on whether `fma` rounds once, which WGSL leaves open.
const SEEDS: [u64; 8] = [2, 5, 6, 8, 10, 14, 15, 18];

#[test]
fn a_random_program_gives_what_it_does_on_the_cpu() {
    let gpu = Gpu::open(None).unwrap();
    for seed in SEEDS {
        let (program, passes) = (with_derivatives(seed), Passes::default());
        let got = bits(Compute::new(&gpu).unwrap(), &program, passes);
        for (got, expected) in got.into_iter().zip(bits(Cpu::default(), &program, passes)) {
            let [got, expected] = [got, expected].map(f32::from_bits);
            let is_near = (got - expected).abs() <= 1e-3 * expected.abs().max(1.0);
            assert!(
                is_near || got == expected || got.is_nan() && expected.is_nan(),
                "seed {seed}: {got} is not {expected}"
            );
        }
    }
}

#[test]
fn metal_gets_subgroups_although_wgpu_reports_four_lanes() {
    use super::program::Bundle;
    let bundle = |backend, has_subgroups| {
        let adapter = wgpu::AdapterInfo {
            subgroup_min_size: 4,
            ..wgpu::AdapterInfo::new(wgpu::DeviceType::IntegratedGpu, backend)
        };
        Bundle::of(&adapter, has_subgroups)
    };
    assert_eq!(
        bundle(wgpu::Backend::Metal, true),
        Bundle::Subgroup { fewest_lanes: 8 }
    );
    assert_eq!(bundle(wgpu::Backend::Metal, false), Bundle::Thread);
    assert_eq!(bundle(wgpu::Backend::Vulkan, true), Bundle::Thread);
}

#[test]
fn work_that_is_too_much_for_one_submission_is_split_or_else_refused() {
    // Only the top rows are heavy, so no measured time could have foretold them.
    let text = "void mainImage(out vec4 c, vec2 p) { uint n = uint(p.x);
        for (int i = 0; i < (p.y > 120.0 ? 500 : 1); i++) n = n * 5u + 1u;
        c = vec4(float(n >> 24) / 256.0); }";
    let shader = crate::Shader::from_text("heavy", text).unwrap();
    let (size, inputs) = (crate::Size::new(128, 128).unwrap(), Default::default());
    let render = |submission_work| {
        let mut context = Context::new(&Gpu::open(None).unwrap()).unwrap();
        context.submission_work = submission_work;
        let engine = Arc::new(Compute {
            kernels: KernelCache::new(),
            context: Arc::new(context),
        });
        let runtime = crate::Runtime {
            engine: engine.clone(),
            passes: Passes::default(),
        };
        let picture = shader.render_on(&runtime, size, &inputs);
        picture.map(|picture| (picture, engine.traffic().submissions))
    };
    let expected = shader.render(size, &inputs).unwrap();
    assert_eq!(render(1 << 35).unwrap(), (expected.clone(), 1));
    let (picture, submissions) = render(1 << 24).unwrap();
    assert!(picture == expected && submissions > 4, "{submissions}");
    let refusal = render(1 << 20).unwrap_err().to_string();
    assert!(refusal.contains("more iterations than the GPU allows"));
}
