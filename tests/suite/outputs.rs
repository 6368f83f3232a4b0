//! What the commands may write over, and what a signal leaves behind.

use std::fs;
use std::path::Path;
use std::process::Command;

use shaderfit::project::{PictureFile, Project, Script};
use shaderfit::{Picture, Size};
use tempfile::TempDir;

const SHADER: &str = "#include \"parts/tint.glsl\"
void mainImage(out vec4 c, vec2 p) { c = TINT * 0.3; } // @fit\n";
const INPUTS: [&str; 7] = [
    "a.glsl",
    "parts/tint.glsl",
    "a.png",
    "mask.png",
    "frame.gif",
    "wires.json",
    "a.shaderfit",
];

fn command(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_shaderfit"));
    command.current_dir(folder).args(arguments.split(' '));
    command
}

fn folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    fs::create_dir(path("parts")).unwrap();
    fs::write(path("a.glsl"), SHADER).unwrap();
    fs::write(path("parts/tint.glsl"), "#define TINT vec4(1)\n").unwrap();
    let ramp = Picture::from_fn(Size::new(64, 48).unwrap(), |x, y| {
        [(x * y % 61) as f32 / 61.0, 0.6, 0.6, 1.0]
    });
    for name in ["a.png", "mask.png", "frame.gif"] {
        ramp.save(path(name)).unwrap();
    }
    let project = Project {
        shader: Script::at(&path("a.glsl"), SHADER.as_bytes()),
        picture: Some(PictureFile::new("a.png", &ramp.to_png().unwrap()).unwrap()),
        ..Project::default()
    };
    project.save(&path("a.shaderfit")).unwrap();
    assert!(
        command(folder.path(), "export a.glsl -o wires.json")
            .status()
            .unwrap()
            .success()
    );
    folder
}

fn assert_refused(folder: &Path, arguments: &str) {
    let contents = || INPUTS.map(|name| fs::read(folder.join(name)).unwrap());
    let (before, output) = (contents(), command(folder, arguments).output().unwrap());
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.code() == Some(2) && message.contains("would replace"),
        "{arguments}: {message}"
    );
    assert!(contents() == before, "{arguments}");
}

#[test]
fn no_output_replaces_an_input_or_another_output() {
    let folder = folder();
    for arguments in [
        "fit a.png --mask mask.png -o parts/../mask.png",
        "fit a.png --shader a.glsl -o parts/tint.glsl",
        "fit a.png --shader a.glsl --wires wires.json -o wires.json",
        "fit a.png --shader a.glsl --channel 2=frame.gif,clamp --record frame.gif -o new.glsl",
        "fit a.png --record new.gif -o ./new.gif",
        "fit a.shaderfit -o a.shaderfit",
        "fit a.shaderfit -o parts/tint.glsl",
        "render a.glsl --channel 1=mask.png -o mask.png",
        "export a.glsl -o a.glsl",
        "export a.glsl --to wgsl -o parts/tint.glsl",
        "export a.glsl --wires wires.json -o wires.json",
    ] {
        assert_refused(folder.path(), arguments);
    }
}

#[test]
fn a_shader_is_fitted_in_place() {
    let folder = folder();
    let mut fit = command(
        folder.path(),
        "fit a.png --shader a.glsl -o a.glsl --steps 20",
    );
    assert!(fit.output().unwrap().status.success());
    let text = fs::read_to_string(folder.path().join("a.glsl")).unwrap();
    assert!(text.contains("TINT * 0.5"), "{text}");
}

#[cfg(unix)]
#[test]
fn links_hide_no_clash() {
    let folder = folder();
    for (link, to) in [
        ("here", "."),
        ("alias.glsl", "mask.png"),
        ("alias.gif", "a.glsl"),
        ("dangling.gif", "new.glsl"),
    ] {
        std::os::unix::fs::symlink(to, folder.path().join(link)).unwrap();
    }
    for arguments in [
        "fit a.png --mask mask.png -o alias.glsl",
        "fit alias.glsl -o here/mask.png",
        "fit a.png --shader a.glsl -o new.glsl --record alias.gif",
        "fit a.png -o here/new.glsl --record dangling.gif",
    ] {
        assert_refused(folder.path(), arguments);
    }
}

#[cfg(unix)]
#[test]
fn a_file_that_the_shell_opened_is_added_to() {
    use std::io::Write;

    let folder = folder();
    let path = folder.path().join("log");
    for name in ["/dev/stdout", "/dev/fd/1", "/dev/stderr"] {
        let mut log = fs::File::create(&path).unwrap();
        log.write_all(b"earlier\n").unwrap();
        let mut fit = command(
            folder.path(),
            &format!("fit a.png --shader a.glsl --steps 0 -o {name}"),
        );
        match name {
            "/dev/stderr" => fit.stderr(log),
            _ => fit.stdout(log),
        };
        assert!(fit.output().unwrap().status.success());
        let text = fs::read_to_string(&path).unwrap();
        assert!(
            text.starts_with(&format!("earlier\n{SHADER}")),
            "{name}: {text}"
        );
    }
}

/// Starts a fit through `launcher`, and sends it a signal.
#[cfg(target_os = "linux")]
fn signalled(launcher: &[&str], signal: &str, steps: &str) -> serde_json::Value {
    let folder = folder();
    let arguments = "fit a.png --starter cells --count 20 -o out.glsl --json --steps";
    let fit = Command::new("env")
        .args(launcher)
        .current_dir(folder.path())
        .arg(env!("CARGO_BIN_EXE_shaderfit"))
        .args(arguments.split(' ').chain([steps]))
        .stdout(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    // The fit has begun once the process has spent 0.2 s.
    let is_ready = || {
        let stat = fs::read_to_string(format!("/proc/{}/stat", fit.id())).unwrap();
        let fields: Vec<&str> = stat.split(' ').collect();
        fields[2] == "Z" || fields[13].parse::<u32>().unwrap() >= 20
    };
    while !is_ready() {
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    let kill = format!("kill -{signal} {}", fit.id());
    assert!(
        Command::new("sh")
            .args(["-c", &kill])
            .status()
            .unwrap()
            .success()
    );
    let output = fit.wait_with_output().unwrap();
    assert!(output.status.success(), "{signal}");
    shaderfit::Shader::open(folder.path().join("out.glsl")).unwrap();
    serde_json::from_slice(&output.stdout).unwrap()
}

#[cfg(target_os = "linux")]
#[test]
fn a_signal_to_end_writes_the_best_so_far() {
    for signal in ["INT", "TERM", "HUP"] {
        assert_eq!(
            signalled(&["--default-signal=HUP"], signal, "100000000")["ending"],
            "stopped",
            "{signal}"
        );
    }
    assert_eq!(signalled(&["nohup"], "HUP", "2000")["ending"], "budget");
}
