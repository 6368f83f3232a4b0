use egui::{
    Event, Key, Modifiers, OutputCommand, ViewportCommand, ViewportEvent, ViewportId, vec2,
};
use shaderfit::Picture;
use shaderfit::export::{Format, Options, export};

use super::{DISC, Window, disc_files};

impl Window {
    fn request_close(&mut self) {
        let viewport = self
            .harness
            .input_mut()
            .viewports
            .entry(ViewportId::ROOT)
            .or_default();
        viewport.events.push(ViewportEvent::Close);
        self.step();
        self.harness
            .input_mut()
            .viewports
            .values_mut()
            .for_each(|viewport| viewport.events.clear());
        self.settle();
    }
}

#[test]
fn every_format_is_exported_or_refused_in_words() {
    let (mut window, folder) = Window::on_disc();
    let source = window.project().shader.source().unwrap();
    let options = Options {
        size: "96x64".parse().unwrap(),
        ..Options::default()
    };
    // A refusal leaves the form open.
    let mut is_open = false;
    for format in Format::ALL {
        let name = shaderfit::Choice::label(format);
        if !is_open {
            window.click("Export…");
        }
        window.click(name);
        let path = folder
            .path()
            .join(format!("disc.fitted.{}", format.extension()));
        window.click("Write file");
        let exported = export(&source, format, &options);
        is_open = exported.is_err();
        match exported {
            Ok(bytes) => assert_eq!(std::fs::read(path).unwrap(), bytes),
            Err(error) => assert!(window.shows(&error.to_string()) && !path.exists()),
        }
    }
    window.click("picture");
    window.click("Write file");
    let picture = Picture::open(folder.path().join("disc.fitted.png")).unwrap();
    assert_eq!(picture.size(), options.size);
    window.click("Export…");
    assert!(window.shows("already there") && window.shows("Replace"));
}

#[test]
fn the_shader_and_its_picture_can_be_copied() {
    let (mut window, _folder) = Window::on_disc();
    for output in ["shader", "picture"] {
        window.click("Export…");
        window.click(output);
        window.click("Copy to clipboard");
    }
    let [
        OutputCommand::CopyText(text),
        OutputCommand::CopyImage(image),
    ] = &window.commands[..]
    else {
        panic!("copied {:?}", window.commands);
    };
    assert_eq!((text.as_str(), image.resolution()), (DISC, [96, 64]));
}

#[test]
fn closing_asks_first_and_a_saved_project_opens_as_it_was() {
    let (mut window, folder) = Window::on_disc();
    window.request_close();
    assert!(
        !window
            .window_commands
            .contains(&ViewportCommand::CancelClose)
    );

    window.set("Value of DISC.x", 0.75);
    window.click("Lock DISC.y");
    window.choose("Loss", "robust");
    window.request_close();
    assert!(
        window
            .window_commands
            .contains(&ViewportCommand::CancelClose)
    );
    window.click("Cancel");
    window.request_close();
    window.click("Save it");
    assert!(!window.window_commands.contains(&ViewportCommand::Close));
    window.click("Save project");
    assert!(window.window_commands.contains(&ViewportCommand::Close));

    let reopened = Window::on(&[folder.path().join("disc.shaderfit")]);
    let (old, new) = (window.project(), reopened.project());
    assert_eq!(
        (&old.shader, &old.wires, old.settings),
        (&new.shader, &new.wires, new.settings)
    );
    assert_eq!(window.decibels(), reopened.decibels());
}

#[test]
fn opening_an_example_asks_before_it_drops_unsaved_work() {
    let (mut window, _folder) = Window::on_disc();
    window.set("Value of DISC.x", 0.75);
    window.click("Open…");
    window.click("logo");
    assert_eq!(window.value("DISC.x"), 0.75);
    window.click("Don't save");
    assert_eq!(window.project().shader.name, "logo.glsl");
}

#[test]
fn unsaved_work_survives_a_crash() {
    let folder = disc_files();
    let open = || {
        Window::new(
            vec![folder.path().join("disc.glsl")],
            Some(folder.path()),
            vec2(1440.0, 900.0),
        )
    };
    let mut crashing = open();
    crashing.set("Value of DISC.x", 0.75);
    assert!(
        !open().shows("Restore"),
        "the work of a window that is still open is its own"
    );
    drop(crashing);

    let mut window = open();
    window.click("Restore");
    assert_eq!(window.value("DISC.x"), 0.75);
    assert!(!window.shows("Restore"));
}

/// A window whose project has been saved as `disc.shaderfit`, and the bytes of that file.
fn with_saved_job() -> (Window, tempfile::TempDir, Vec<u8>) {
    let (mut window, folder) = Window::on_disc();
    window.click("Save");
    window.click("Save project");
    let saved = std::fs::read(folder.path().join("disc.shaderfit")).unwrap();
    (window, folder, saved)
}

#[test]
fn another_job_is_not_saved_over_the_first_unasked() {
    let svg = r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 2 1"><circle r="1"/></svg>"#;
    for other in [svg, "void mainImage(out vec4 c, vec2 p) { c = vec4(0.5); }"] {
        let (mut window, folder, first) = with_saved_job();
        let path = folder.path().join("disc.shaderfit");
        window.set("Value of DISC.x", 0.75);
        window.press(Modifiers::COMMAND, Key::S);
        let edited = std::fs::read(&path).unwrap();
        assert_ne!(edited, first, "an edit is the same job");

        window.send(Event::Paste(other.into()));
        let picture = window.project().picture.as_ref().unwrap();
        assert_eq!(picture.name == "pasted.svg", other == svg);
        window.press(Modifiers::COMMAND, Key::S);
        assert!(window.shows("Save the project"));
        assert_eq!(std::fs::read(&path).unwrap(), edited);
    }
}

#[test]
fn saving_asks_if_something_else_has_written_the_file() {
    let (mut window, folder, _) = with_saved_job();
    let path = folder.path().join("disc.shaderfit");
    std::fs::write(&path, "other work").unwrap();
    let file = std::fs::File::options().write(true).open(&path).unwrap();
    file.set_modified(std::time::UNIX_EPOCH).unwrap();
    window.click("Save");
    assert!(window.shows("Something else has written"));
    assert_eq!(std::fs::read(&path).unwrap(), b"other work");
    window.click("Replace");
    assert!(shaderfit::project::Project::open(&path).is_ok());
}

#[test]
fn new_asks_about_unsaved_work_and_forgets_the_file() {
    let (mut window, folder, first) = with_saved_job();
    window.set("Value of DISC.x", 0.75);
    window.click("New");
    assert_eq!(window.value("DISC.x"), 0.75);
    window.click("Don't save");
    assert_eq!(*window.project(), Default::default());
    window.press(Modifiers::COMMAND, Key::S);
    assert!(window.shows("Save the project"));
    assert_eq!(
        std::fs::read(folder.path().join("disc.shaderfit")).unwrap(),
        first
    );
}

#[test]
fn only_the_shaders_own_text_replaces_a_file_that_was_opened() {
    let (mut window, folder) = Window::on_disc();
    let [shader, picture] = ["disc.glsl", "disc.png"].map(|name| folder.path().join(name));
    let contents = || [&shader, &picture].map(|path| std::fs::read(path).unwrap());
    let before = contents();
    for (output, path) in [
        ("picture", &picture),
        ("wgsl", &shader),
        ("shader", &picture),
    ] {
        window.click("Export…");
        window.click(output);
        window.give_path(path);
        assert!(window.shows("would replace"), "{output}");
        window.press(Modifiers::NONE, Key::Escape);
    }
    assert!(contents() == before);

    window.fit();
    window.click("Export…");
    window.give_path(&shader);
    assert!(contents()[0] != before[0] && contents()[0] == window.text().as_bytes());
}
