//! Gradients and fits, against the CPU's.

use std::sync::Arc;

use shaderfit::fit::Temperatures;
use shaderfit::internals::gpu::Compute;
use shaderfit::{Control, Inputs, Runtime, Settings, Size, fit};

use super::{
    BEST, MODEST, PLAIN, assert_agrees, assert_both_agree, discs, gradient, objective, ramp,
    shader, with_channel,
};
use crate::shaders::GPU;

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
fn a_derivative_that_is_not_finite_spoils_only_its_own_pixel() {
    let body = "c.rg = vec2(.02 * p.x, sqrt(.01 * (p.x - 4.5)) + sqrt(p.y * .02));";
    assert_both_agree(&shader("", body), &ramp(24, 16));
}

#[test]
fn a_tape_grows_to_fit_loops_that_differ_by_pixel() {
    let body = "float t = .1; while (t < p.x / 9.) t = t * 1.013 + .021;
        c.rgb = vec3(.2 * t, .3, .1 * t);";
    let (shader, target) = (shader("", body), ramp(40, 9));
    let [expected, best, modest] = [&Runtime::default(), &BEST, &MODEST]
        .map(|runtime| gradient(&shader, &target, runtime, PLAIN).by_wire);
    assert!(expected.iter().any(|derivative| derivative.abs() > 0.01));
    for (got, expected) in best.iter().chain(&modest).zip(expected.iter().cycle()) {
        assert!(
            (got - expected).abs() <= 1e-3 * expected.abs(),
            "{got} is not {expected}"
        );
    }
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
    let target = with_channel(ramp(24, 24), ramp(9, 7));
    let shader = shader("", "c = .8 * texture(iChannel0, p.yx * .031 + .11);");
    assert_agrees(&shader, &target, &BEST);
}

#[test]
fn what_all_samples_share_has_the_same_gradient() {
    let table = "const float T[3] = float[](.2, .7, .4); // @fit";
    let body = "float k = T[int(iResolution.x) % 3] * sin(1.3) + sqrt(.3);
        for (float i = 0.; i < iResolution.y; i++) k *= .97;
        c.rgb = vec3(k * .02 * p, k < .6 ? .3 : .8);";
    assert_both_agree(&shader(table, body), &ramp(22, 17));
}

/// More tiles than there are workgroups, and no multiple of them.
#[test]
fn every_tile_counts_once_when_workgroups_take_several() {
    let target = ramp(8 * 67, 8 * 63);
    assert_agrees(
        &shader("", "c.rgb = vec3(p.yx * .001, .6);"),
        &target,
        &BEST,
    );
    assert_agrees(&discs(), &target, &BEST);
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
    assert!(traffic.submissions < traffic.dispatches, "{traffic:?}");
    for (found, wanted) in together.iter().zip([0.6, 0.4, 0.25]) {
        assert!((found - wanted).abs() < 0.005, "{together:?}");
    }
}

#[test]
fn a_tape_that_only_just_fits_stays_on_the_gpu() {
    let body = "float t = p.x; for (int i = 0; i < 1900; i++) t -= .0002 * t * t; c.r = .1 * t;";
    assert_agrees(&shader("", body), &ramp(8, 8), &BEST);
}
