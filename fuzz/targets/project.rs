//! Any bytes as a project file: it is refused with a message, or else it can be used, saved and opened again.

#![no_main]

use shaderfit::project::Project;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let project = match Project::open(file.path()) {
        Ok(project) => project,
        Err(error) => return assert!(!error.to_string().is_empty()),
    };
    _ = project.target();
    project.save(file.path()).unwrap();
    let again = Project::open(file.path()).unwrap();
    assert_eq!(
        (again.settings, again.wires, again.mask, again.shader.bytes),
        (
            project.settings,
            project.wires,
            project.mask,
            project.shader.bytes
        )
    );
});
