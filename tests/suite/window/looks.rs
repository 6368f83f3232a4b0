use std::time::Duration;

use shaderfit::picture::{Footage, PictureError};
use shaderfit::{Inputs, Picture, Shader, Size};

use super::{Window, disc_files};

#[test]
fn a_before_and_no_shader_give_a_grade() {
    let folder = disc_files();
    let [before, after] = ["disc.png", "after.png"].map(|name| folder.path().join(name));
    let disc = Picture::open(&before).unwrap();
    let dimmed = |x, y| [0, 1, 2, 3].map(|i| disc.pixel(x, y)[i] * [0.8, 0.7, 0.6, 1.0][i]);
    Picture::from_fn(disc.size(), dimmed).save(&after).unwrap();
    let mut window = Window::on(&[after]);
    window.click("Choose a picture…");
    window.give_path(&before);
    window.fit();
    assert_eq!(window.project().shader.name, "grade.glsl");
    assert!(window.decibels() > 45.0);
}

#[test]
fn a_restyle_keeps_the_ramp_that_it_adds() {
    let folder = disc_files();
    let grey = "void mainImage(out vec4 c, vec2 p) { c = vec4(p.x / iResolution.x); }";
    std::fs::write(folder.path().join("grey.glsl"), grey).unwrap();
    let mut window = Window::on(&["grey.glsl", "disc.png"].map(|name| folder.path().join(name)));
    window.choose("Loss", "palette");
    assert!(window.shows("Palette loss over time"));
    window.fit();
    assert!(window.text().contains("RAMP_COLORS"));
    window.click("Undo");
    assert_eq!(window.text(), grey);
}

#[test]
fn every_frame_of_an_animation_is_fitted_and_can_be_shown() {
    let folder = disc_files();
    let [draft, film] = ["fade.glsl", "fade.gif"].map(|name| folder.path().join(name));
    let fade = |speed: &str| {
        format!(
            "const float SPEED = {speed}; // @fit\nvoid mainImage(out vec4 c, vec2 p) {{ c = vec4(SPEED * iTime); }}"
        )
    };
    let (truth, size) = (
        Shader::from_text("truth", fade("0.9")).unwrap(),
        Size::new(32, 32).unwrap(),
    );
    let draw =
        |time| Ok::<_, PictureError>(truth.render(size, &Inputs::default().later(time)).unwrap());
    let footage = Footage::new(&film, size, Duration::from_secs(1), 5).unwrap();
    footage.save(draw).unwrap();
    std::fs::write(&draft, fade("0.4")).unwrap();
    let mut window = Window::on(&[draft, film]);
    assert!(window.decibels() > 60.0);
    window.set("Shown frame", 4.0);
    assert!((window.decibels() - 8.0).abs() < 0.5);
    window.fit();
    assert!((window.value("SPEED") - 0.9).abs() < 0.01 && window.decibels() > 45.0);
}
