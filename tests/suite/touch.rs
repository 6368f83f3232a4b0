//! Dragging and picking, without the window.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use shaderfit::internals::gallery::EXAMPLES;
use shaderfit::internals::touch::Touch;
use shaderfit::source::Wire;
use shaderfit::{Cancel, Error, Inputs, Picture, Runtime, Scene, Settings, Shader, Size, Target};

use crate::shaders::shadertoy;

const SIZE: Size = Size {
    width: 512,
    height: 288,
};
/// How near to an edge a grab takes hold of it.
const REACH: f32 = 5.0;

fn touch(shader: &Shader, free: Vec<bool>, inputs: &Inputs) -> Result<Touch, Error> {
    let wires = shader.wires().iter().zip(&free);
    let reached = Vec::from_iter(wires.map(|(wire, &free)| Touch::reaches(wire, free)));
    let scene = Scene::new(shader, &reached, inputs, SIZE, &Runtime::default())?;
    Ok(Touch {
        scene: Arc::new(scene),
        source: shader.source().clone(),
        values: shader.values(),
        free: free.into(),
        cancel: Cancel::default(),
    })
}

fn touch_text(text: &str) -> Touch {
    let shader = Shader::from_text("touched.glsl", text).unwrap();
    touch(&shader, shader.unfixed(), &Inputs::default()).unwrap()
}

fn example(name: &str) -> Touch {
    let example = EXAMPLES.iter().find(|example| example.name == name);
    touch_text(example.unwrap().shader)
}

fn names(touch: &Touch, wires: impl IntoIterator<Item = usize>) -> Vec<&str> {
    let name = |wire: usize| touch.source.wires()[wire].name.as_str();
    wires.into_iter().map(name).collect()
}

/// The wires that a drag changes, in source order, with their new values.
fn dragged(touch: &Touch, from: [f32; 2], offset: [f32; 2]) -> Vec<(usize, f32)> {
    let mut drag = touch
        .grab(from, REACH, offset)
        .unwrap()
        .expect("something to hold");
    drag.pull(offset);
    let mut changes = drag.changes();
    changes.retain(|&(wire, value)| value != touch.values[wire]);
    changes.sort_by_key(|change| change.0);
    changes
}

#[track_caller]
fn assert_drag(body: &str, from: [f32; 2], offset: [f32; 2], expected: &[(f32, f32)]) {
    let touch = touch_text(&shadertoy("", body));
    let changes = dragged(&touch, from, offset);
    let moves = Vec::from_iter(changes.iter().map(|&(wire, new)| (touch.values[wire], new)));
    let agree = |(found, wanted): (&(f32, f32), &(f32, f32))| {
        found.0 == wanted.0 && (found.1 - wanted.1).abs() < 1.0
    };
    assert!(
        moves.len() == expected.len() && moves.iter().zip(expected).all(agree),
        "{moves:?}"
    );
}

#[test]
fn a_disc_moves_from_inside_and_grows_by_its_rim_however_soft_it_is() {
    for edge in ["step(d, 0.)", "smoothstep(1.5, -1.5, d)"] {
        let body = format!("float d = length(p - vec2(200., 140.)) - 50.; c = vec4({edge});");
        let moved = [(200.0, 330.0), (140.0, 75.0)];
        assert_drag(&body, [215.0, 150.0], [130.0, -65.0], &moved);
        assert_drag(&body, [215.0, 150.0], [-40.0, 0.0], &[(200.0, 160.0)]);
        assert_drag(&body, [250.0, 140.0], [30.0, 60.0], &[(50.0, 100.0)]);
    }
    let glow = "c = vec4(exp(-pow(length(p - vec2(200., 140.)) / 45., 2.)));";
    let moved = [(200.0, 270.0), (140.0, 170.0)];
    assert_drag(glow, [205.0, 135.0], [70.0, 30.0], &moved);
}

#[test]
fn a_small_disc_grows_by_any_part_of_its_rim() {
    let body = "c = vec4(distance(p, vec2(200., 140.)) < 24.);";
    for turn in 0..24u8 {
        let (sine, cosine) = (0.27 * f32::from(turn)).sin_cos();
        let distance = 22.0 + f32::from(turn % 5);
        let from = [200.0 + distance * cosine, 140.0 + distance * sine];
        assert_drag(body, from, [12.0 * cosine, 12.0 * sine], &[(24.0, 36.0)]);
    }
}

#[test]
fn a_rectangle_of_four_comparisons_moves_whole_or_by_a_side_or_a_corner() {
    let body = "c = vec4(p.x > 100. && p.x < 220. && p.y > 60. && p.y < 150.);";
    let all = [
        (100.0, 130.0),
        (220.0, 250.0),
        (60.0, 100.0),
        (150.0, 190.0),
    ];
    assert_drag(body, [150.0, 100.0], [30.0, 40.0], &all);
    assert_drag(body, [219.0, 100.0], [30.0, 20.0], &all[1..2]);
    assert_drag(body, [217.0, 147.0], [30.0, 40.0], &[all[1], all[3]]);
}

#[test]
fn what_lies_in_front_of_a_shape_or_behind_it_stays() {
    let body = "c = vec4(.1, .2, .6, 1);
        if (p.x > 300.) c.rgb = vec3(.9, .1, .4);
        if (distance(p, vec2(200., 110.)) < 40.) c.rgb = vec3(.95, .8, .3);
        if (p.y < 100.) c.rgb = vec3(.1, .4, .2);";
    let moved = [(200.0, 370.0), (110.0, 190.0)];
    assert_drag(body, [200.0, 125.0], [170.0, 80.0], &moved);
    assert_drag(body, [200.0, 125.0], [0.0, -35.0], &[(110.0, 75.0)]);
}

#[test]
fn a_rim_is_found_again_after_a_detour_out_of_sight() {
    let body = "c = vec4(distance(p, vec2(200., 140.)) < 40. && p.x < 270. /*@fixed*/);";
    let touch = touch_text(&shadertoy("", body));
    let mut drag = touch
        .grab([240.0, 140.0], REACH, [1.0, 0.0])
        .unwrap()
        .unwrap();
    for offset in [[20.0, 70.0], [60.0, 70.0], [60.0, 0.0], [10.0, 0.0]] {
        drag.pull(offset);
    }
    assert!(matches!(drag.changes()[..], [(2, radius)] if (radius - 50.0).abs() < 1.0));
}

#[test]
fn a_thin_line_is_moved_and_not_thickened() {
    let body = "c = vec4(abs(p.y - 120.) < 2.2);";
    assert_drag(body, [200.0, 120.5], [0.0, 45.0], &[(120.0, 165.0)]);
}

#[test]
fn a_drag_keeps_to_locks_and_ranges() {
    let body = "c = vec4(distance(p, vec2(200. /*@fit 0..230*/, 140.)) < 50.);";
    assert_drag(body, [200.0, 140.0], [80.0, 40.0], &[(200.0, 230.0)]);
    let nothing = touch_text(&shadertoy(
        "",
        "c = vec4(.3 * float(p.x < 99. /*@fixed*/));",
    ));
    assert!(
        nothing
            .grab([90.0, 90.0], REACH, [9.0, 0.0])
            .unwrap()
            .is_none()
    );
}

#[test]
fn a_ray_marched_ball_is_moved_and_resized_by_its_own_numbers() {
    let touch = example("still_life");
    let changed = |from, offset| {
        let changes = dragged(&touch, from, offset);
        names(&touch, changes.iter().map(|change| change.0)).join(" ")
    };
    assert_eq!(
        changed([180.0, 150.0], [-40.0, -10.0]),
        "BALL_PLACE.x BALL_PLACE.y"
    );
    assert_eq!(changed([180.0, 202.0], [0.0, 20.0]), "BALL_RADIUS");
}

#[test]
fn a_spot_names_its_colour_and_its_shape_and_nothing_else() {
    let touch = example("logo");
    let mut found = names(&touch, touch.spot([283.0, 185.0]).unwrap());
    found.truncate(6);
    found.sort_unstable();
    assert_eq!(found.join(" "), "GOLD.b GOLD.g GOLD.r SUN.x SUN.y SUN.z");
}

#[test]
fn a_lit_and_gamma_corrected_colour_is_solved_for() {
    let (touch, wanted) = (example("still_life"), [0.6, 0.45, 0.2]);
    let (changes, mut values) = (
        touch.recolour([190.5, 140.5], wanted).unwrap(),
        touch.values.clone(),
    );
    let wires = changes.iter().map(|change| change.0);
    assert_eq!(
        names(&touch, wires),
        ["BALL_COLOR.r", "BALL_COLOR.g", "BALL_COLOR.b"]
    );
    changes
        .iter()
        .for_each(|&(wire, value)| values[wire] = value);
    let picture = touch.scene.render(&values, &touch.cancel).unwrap();
    let drawn = picture.pixel(190, SIZE.height - 141);
    assert!((0..3).all(|channel| (drawn[channel] - wanted[channel]).abs() < 1.0 / 255.0));
}

/// The channels of a square of pixels, counted as `fragCoord` is.
fn block(picture: &Picture, [x, y]: [i32; 2], radius: i32) -> Vec<f32> {
    let pixel = |x: i32, y: i32| {
        let [x, y] = [
            x.clamp(0, SIZE.width as i32 - 1),
            y.clamp(0, SIZE.height as i32 - 1),
        ];
        picture.pixel(x as u32, SIZE.height - 1 - y as u32)
    };
    let rows =
        (y - radius..=y + radius).flat_map(|y| (x - radius..=x + radius).map(move |x| (x, y)));
    rows.flat_map(|(x, y)| pixel(x, y)).collect()
}

/// The plainest edge in the middle of a picture, between areas and not specks, and the axis that crosses it.
fn plainest_edge(picture: &Picture) -> Option<([i32; 2], [i32; 2])> {
    let contrast = |&([x, y], [dx, dy]): &([i32; 2], [i32; 2])| {
        let sides = [5, -5].map(|far| block(picture, [x + far * dx, y + far * dy], 4));
        let channel = |first| {
            (first..sides[0].len())
                .step_by(4)
                .map(|at| sides[0][at] - sides[1][at])
        };
        let apart: f32 = (0..3).map(|first| channel(first).sum::<f32>().abs()).sum();
        let [near, far] = [1, -1].map(|far| block(picture, [x + far * dx, y + far * dy], 0));
        apart / 3.0 + (0..3).map(|at| (near[at] - far[at]).abs()).sum::<f32>()
    };
    let places = (50..238)
        .step_by(2)
        .flat_map(|y| (80..432).step_by(2).map(move |x| [x, y]));
    let edges = places.flat_map(|place| [(place, [1, 0]), (place, [0, 1])]);
    let (contrast, edge) = edges
        .map(|edge| (contrast(&edge), edge))
        .max_by(|a, b| a.0.total_cmp(&b.0))?;
    (contrast > 2.0).then_some(edge)
}

/// Pulls the plainest edge of a shader 16 pixels across. Block matching, which shares nothing with
/// the drag, then says by how much that edge missed. None if the shader shows no edge.
fn pull_across(path: &Path, folder: Option<&Path>) -> Result<Option<u32>, Error> {
    let (shader, inputs) = (
        Shader::open(path)?,
        Inputs {
            time: 1.0,
            ..Inputs::default()
        },
    );
    shader.check_channels(&inputs)?;
    let before = shader.render(SIZE, &inputs)?;
    let Some(([x, y], [dx, dy])) = plainest_edge(&before) else {
        return Ok(None);
    };
    let target = Target {
        picture: before.clone().into(),
        inputs: inputs.clone(),
    };
    let reasons = shaderfit::fit::choose_wires(&shader, &[target], &Settings::default())?;
    let touch = touch(
        &shader,
        reasons.iter().map(Option::is_none).collect(),
        &inputs,
    )?;
    let offset = [dx, dy].map(|along| 16.0 * along as f32);
    let (began, mut values) = (Instant::now(), touch.values.clone());
    let changes = touch
        .grab([x as f32 + 0.5, y as f32 + 0.5], REACH, offset)?
        .map_or(vec![], |mut drag| {
            drag.pull(offset);
            drag.changes()
        });
    let took = began.elapsed();
    changes
        .iter()
        .for_each(|&(wire, value)| values[wire] = value);
    let after = touch.scene.render(&values, &touch.cancel)?;
    let grabbed = block(&before, [x, y], 3);
    let unlike = |other: Vec<f32>| {
        let pairs = grabbed.iter().zip(other);
        pairs.map(|(old, new)| (old - new).powi(2)).sum::<f32>()
    };
    let at = |picture, far: i32| unlike(block(picture, [x + far * dx, y + far * dy], 3));
    // A place that is no more like the edge than one of its sides was shows no edge.
    let plain = at(&before, 4).min(at(&before, -4));
    let places = (0..=24).filter(|&far| at(&after, far) < plain);
    let went = places
        .min_by(|&a, &b| at(&after, a).total_cmp(&at(&after, b)))
        .unwrap_or(0);
    let labels = changes
        .iter()
        .map(|change| Wire::label(&shader.wires()[change.0]));
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    println!(
        "{name}: went {went} of 16 from {x},{y} by {dx},{dy} in {took:.0?} with {:?}",
        Vec::from_iter(labels)
    );
    if let Some(folder) = folder {
        before.save(folder.join(format!("{name}-before.png")))?;
        after.save(folder.join(format!("{name}-after.png")))?;
    }
    Ok(Some(went.abs_diff(16)))
}

#[test]
#[ignore = "measures the shaders in the folder SHADERS, and draws them into PICTURES if that is set"]
fn drag_figures() {
    let folder = std::fs::read_dir(std::env::var("SHADERS").unwrap()).unwrap();
    let mut paths = Vec::from_iter(folder.map(|entry| entry.unwrap().path()));
    paths.sort();
    let pictures = std::env::var("PICTURES").ok().map(PathBuf::from);
    let miss = |path: &PathBuf| pull_across(path, pictures.as_deref()).ok()?;
    let misses: Vec<u32> = paths.iter().filter_map(miss).collect();
    let [one, three] = [1, 3].map(|most| misses.iter().filter(|&&miss| miss <= most).count());
    println!(
        "of {}, {one} landed within a pixel and {three} within three",
        misses.len()
    );
}
