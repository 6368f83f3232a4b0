use std::path::Path;
use std::process::Command;

use shaderfit::project::{Project, VERSION};
use shaderfit::source::Source;
use shaderfit::{Control, Runtime};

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
    let settings = project.settings.settings(Runtime::default());
    check_fitted(
        project
            .fit(settings, &Control::default())
            .unwrap()
            .shader
            .source(),
    );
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
    assert_eq!(json(&path), json(Path::new(FIXTURE)));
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
