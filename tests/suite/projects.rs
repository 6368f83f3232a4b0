use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use fastrand::Rng;
use serde_json::{Value, json};
use shaderfit::project::{Mask, Project, Script, Stroke, VERSION};
use shaderfit::source::Source;
use shaderfit::{Control, Devices, FitJob, Picture, Size};

/// Uses every field of version 1, and must never be edited.
const FIXTURE: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/tests/projects/version1.shaderfit"
);

/// Red is fitted under the project's time, channel and mask, green ends on its range, and blue is locked.
fn check_fitted(source: &Source) {
    for (found, wanted) in source.values().into_iter().zip([0.4, 0.375, 0.25]) {
        assert!((found - wanted).abs() < 0.005, "{found} is not {wanted}");
    }
    assert!(source.bytes().starts_with(b"// caf\xE9\r\n"));
}

#[test]
fn a_project_of_version_1_is_fitted_as_it_says() {
    let project = Project::open(Path::new(FIXTURE)).unwrap();
    let job = project.job(&Devices::default()).unwrap();
    check_fitted(job.run(&Control::default()).unwrap().shader.source());
}

#[test]
fn the_fit_command_runs_a_project_and_typed_options_win() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("out.glsl");
    let fit = |options: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_shaderfit"));
        command.args(["fit", FIXTURE, "-o"]).arg(&out).args(options);
        command.output().unwrap().status.code()
    };
    assert_eq!(fit(&[]), Some(0));
    check_fitted(&Source::open(&out).unwrap());
    assert_eq!(fit(&["--budget", "0"]), Some(0));
    assert_eq!(Source::open(&out).unwrap().values()[0], 0.25);
    assert_eq!(fit(&["--time", "1"]), Some(2));
    assert_eq!(fit(&["--crop", "2x2+0+0"]), Some(2));
}

#[test]
fn saving_keeps_every_field() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("copy.shaderfit");
    Project::open(Path::new(FIXTURE))
        .unwrap()
        .save(&path)
        .unwrap();
    let json = |path: &Path| {
        serde_json::from_slice::<serde_json::Value>(&std::fs::read(path).unwrap()).unwrap()
    };
    let mut migrated = json(Path::new(FIXTURE));
    (migrated["version"], migrated["settings"]["freedom"]) = (2.into(), "auto".into());
    assert_eq!(json(&path), migrated);
}

#[test]
fn newer_and_broken_projects_are_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("odd.shaderfit");
    let newer = VERSION + 1;
    for (text, complaint) in [
        (
            format!(r#"{{"shader": [], "version": {newer}}}"#),
            format!("format version {newer}"),
        ),
        (
            r#"{"version": 1, "inputs": {"time": 1e39}}"#.into(),
            "`time` is out of range".into(),
        ),
        ("{}".into(), "missing field `version`".into()),
        (
            r#"{"version": 1, "picture": {"name": "a", "bytes": "AAAA"}}"#.into(),
            "not a PNG".into(),
        ),
    ] {
        std::fs::write(&path, text).unwrap();
        let message = Project::open(&path).unwrap_err().to_string();
        assert!(
            message.contains("odd.shaderfit") && message.contains(&complaint),
            "{message}"
        );
    }
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mon café.SHADERFIT");
    let text = std::fs::read_to_string(FIXTURE).unwrap();
    std::fs::write(&path, format!("\u{FEFF}{}", text.replace('\n', "\r\n"))).unwrap();
    let [saved, plain] = [&path, Path::new(FIXTURE)].map(|path| Project::open(path).unwrap());
    assert_eq!((saved.shader, saved.mask), (plain.shader, plain.mask));
}

#[test]
fn a_file_past_the_limit_is_refused_unread() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("huge.shaderfit");
    let file = std::fs::File::create(&path).unwrap();
    file.set_len(shaderfit::internals::files::MOST_BYTES + 1)
        .unwrap();
    let message = Project::open(&path).unwrap_err().to_string();
    assert!(message.contains("limit of 1 GiB"), "{message}");
}

#[test]
fn a_project_and_its_includes_can_move_together() {
    let root = tempfile::tempdir().unwrap();
    let [old, new] = ["old", "new"].map(|name| root.path().join(name));
    std::fs::create_dir_all(old.join("code")).unwrap();
    std::fs::write(old.join("code/tint.glsl"), "const float TINT = 0.5;").unwrap();
    let text = "#include \"tint.glsl\"\nvoid mainImage(out vec4 c, vec2 p) { c = vec4(TINT); }";
    let project = Project {
        shader: Script::at(&old.join("code/main.glsl"), text.as_bytes()),
        ..Project::default()
    };
    project.save(&old.join("p.shaderfit")).unwrap();
    std::fs::rename(&old, &new).unwrap();
    let moved = Project::open(&new.join("p.shaderfit")).unwrap();
    assert_eq!(moved.shader.folder, Some(new.join("code")));
    moved.compile().unwrap();
}

#[test]
fn a_stroke_covers_the_pixels_within_its_radius() {
    let picture = Arc::new(Picture::from_fn(Size::new(24, 20).unwrap(), |_, _| {
        [1.0; 4]
    }));
    let mut random = Rng::with_seed(1);
    for _ in 0..500 {
        // Few places, so that level, upright and empty strokes are common.
        let [from, to] = [(); 2].map(|()| [(); 2].map(|()| 7.0 * random.i8(-1..5) as f32));
        let radius = 12.0 * random.f32();
        let stroke = Stroke {
            counts: true,
            radius,
            points: vec![from, to],
        };
        let mask = Mask {
            strokes: vec![stroke],
            ..Mask::default()
        };
        for (index, pixel) in mask.apply(&picture).pixels().iter().enumerate() {
            let [x, y] = [index % 24, index / 24].map(|at| at as f32 + 0.5);
            let ([x, y], [dx, dy]) = (
                [x - from[0], y - from[1]],
                [to[0] - from[0], to[1] - from[1]],
            );
            let along = ((x * dx + y * dy) / (dx * dx + dy * dy + 1e-9)).clamp(0.0, 1.0);
            let outside = (x - along * dx).hypot(y - along * dy) - radius;
            assert!(
                outside.abs() < 1e-3 || pixel[3] == f32::from(outside < 0.0),
                "{mask:?}"
            );
        }
    }
}

/// Puts something odd in the place of one value within `value`.
fn mangle(value: &mut Value, random: &mut Rng) {
    let mut parts: Vec<&mut Value> = match value {
        Value::Object(members) => members.values_mut().collect(),
        Value::Array(items) => items.iter_mut().collect(),
        _ => vec![],
    };
    if !parts.is_empty() && random.u8(..20) > 0 {
        return mangle(parts.swap_remove(random.usize(..parts.len())), random);
    }
    let numbers = json!([
        0,
        1,
        -1,
        0.5,
        1e-45,
        3e38,
        -3e38,
        1e39,
        u32::MAX,
        u64::MAX,
        1e18
    ]);
    let others = json!([
        null,
        true,
        "",
        "é",
        "AAAA",
        "texture",
        "adam",
        "edges",
        [],
        {},
        [0, 0]
    ]);
    *value = match value {
        Value::String(text) if !text.is_empty() && text.is_ascii() && random.bool() => {
            let at = random.usize(..text.len());
            text.replace_range(at..=at, &random.alphanumeric().to_string());
            return;
        }
        Value::Number(_) | Value::Null if random.u8(..8) > 0 => numbers[random.usize(..11)].clone(),
        _ => others[random.usize(..11)].clone(),
    };
}

#[test]
fn a_mangled_project_is_refused_or_else_fits_and_saves() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mangled.shaderfit");
    let sound: Value = serde_json::from_slice(&std::fs::read(FIXTURE).unwrap()).unwrap();
    let mut fitted = 0;
    for seed in 0..400 {
        let (mut json, mut random) = (sound.clone(), Rng::with_seed(seed));
        (0..random.u8(1..4)).for_each(|_| mangle(&mut json, &mut random));
        std::fs::write(&path, json.to_string()).unwrap();
        let Ok(project) = Project::open(&path) else {
            continue;
        };
        project.save(&path).unwrap();
        assert_eq!(
            Project::open(&path).unwrap().settings,
            project.settings,
            "seed {seed}"
        );
        let run = |mut job: FitJob| {
            job.settings.steps = Some(3);
            job.run(&Control::default())
        };
        if let Ok(fit) = project.job(&Devices::default()).and_then(run) {
            assert!(fit.loss_after <= fit.loss_before, "seed {seed}: {json}");
            fitted += 1;
        }
    }
    assert!(fitted > 40, "only {fitted} were fitted");
}
