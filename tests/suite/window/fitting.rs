use shaderfit::fit::{Estimator, Loss};
use shaderfit::internals::autodiff::Family;
use shaderfit::starters::Starter;
use shaderfit::{Control, Devices};

use super::{DISC, Window};

#[test]
fn a_fit_can_be_undone_redone_and_reset() {
    let (mut window, _folder) = Window::on_disc();
    window.fit();
    let fitted = window.text();
    assert!(window.shows("Converged") && (window.value("DISC.z") - 0.3).abs() < 0.01);
    assert!(
        window.shows("0.4500"),
        "the start value stands beside the fitted one"
    );
    window.click("Undo");
    assert_eq!(window.text(), DISC);
    window.click("Redo");
    assert_eq!(window.text(), fitted);
    window.click("Reset");
    assert_eq!(window.text(), DISC);
}

#[test]
fn locks_and_ranges_hold() {
    let (mut window, _folder) = Window::on_disc();
    window.click("Lock COLOR.b");
    window.click("COLOR.r");
    window.click("Keep within a range");
    window.set("Highest", 0.75);
    window.fit();
    assert_eq!(window.value("COLOR.b"), 0.5);
    assert!((0.7..=0.75).contains(&window.value("COLOR.r")));
}

#[test]
fn a_fit_can_be_paused_steered_and_stopped() {
    // The shader cannot draw this photo, so its search goes on for long.
    let mut window = Window::on(&[]);
    window.click("Open…");
    window.click("planet");
    window.click("Open…");
    window.click("cat");
    let (start, before) = (window.project().shader.source().unwrap(), window.decibels());
    let name = &start
        .wires()
        .iter()
        .find(|wire| wire.fixed.is_none())
        .unwrap()
        .name;
    window.widget("Fit").click();
    window.wait_for(" steps");
    window.widget("Pause").click();
    window.wait_for("Paused");

    window.set("branch temperature", 4.0);
    assert!(window.shows(" steps"), "a temperature does not end the run");
    assert_eq!(
        window.project().settings.temperatures[Family::Branch],
        Some(4.0)
    );
    window.set(&format!("Value of {name}"), 0.125);
    window.click(&format!("Lock {name}"));
    window.widget("Resume").click();
    window.wait_for(" steps");
    window.widget("Stop").click();
    window.finish_fit();
    assert!(window.shows("Stopped") && window.decibels() > before);
    assert_eq!(window.value(name), 0.125);
}

#[test]
fn with_its_family_switched_off_an_edge_does_not_move() {
    let (mut window, _folder) = Window::on_disc();
    window.choose("Optimizer", "adam");
    window.click("step");
    window.fit();
    assert_eq!(window.value("DISC.z"), 0.2);
    assert!(window.value("COLOR.r") > 0.6);
}

#[test]
fn the_lists_choose_the_settings_of_a_fit() {
    let (mut window, _folder) = Window::on_disc();
    window.choose("Loss", "robust");
    window.choose("Estimator", "sigmoid");
    window.choose("Device", "gpu");
    let settings = window.project().settings;
    assert_eq!(
        (settings.loss, settings.estimator, settings.device),
        (Loss::Robust, Estimator::Sigmoid, shaderfit::Device::Gpu)
    );
}

#[test]
fn only_what_the_crop_and_the_brush_leave_is_fitted() {
    let (mut window, _folder) = Window::on_disc();
    window.click("Crop");
    window.drag("Target picture", [0.75, 0.0625], [0.9375, 0.25]);
    assert_eq!(
        window.project().mask.crop.unwrap().to_string(),
        "18x12+72+4"
    );
    assert_eq!(window.decibels(), 100.0, "both are black there");
    window.click("Clear");

    window.click("Brush");
    window.drag("Target picture", [0.33, 0.5], [0.35, 0.5]);
    window.click("Erase");
    window.drag("Target picture", [0.2, 0.2], [0.2, 0.8]);
    let target = window.project().target().unwrap().picture;
    assert_eq!(
        [(33, 32), (19, 32), (80, 32)].map(|(x, y)| target.pixel(x, y)[3]),
        [1.0, 0.0, 0.0]
    );
    window.fit();
    assert!(window.decibels() > 40.0);
}

#[test]
fn a_starter_draws_the_picture_in_place_of_the_shader() {
    let (mut window, _folder) = Window::on_disc();
    window.choose("Kind", "ellipses");
    window.click("Count");
    window.set("Count", 3.0);
    assert_eq!(
        (
            window.project().settings.starter,
            window.project().settings.count
        ),
        (Some(Starter::Ellipses), Some(3))
    );
    window.click("Draw with a starter");
    window.finish_fit();
    assert_eq!(window.project().shader.name, "ellipses.glsl");
    assert!(window.decibels() > 22.0);
    window.click("Undo");
    assert_eq!(window.text(), DISC);
}

#[test]
fn under_the_texture_loss_the_figure_is_that_loss() {
    let (mut window, _folder) = Window::on_disc();
    window.choose("Loss", "texture");
    let mut job = window.project().job(&Devices::default()).unwrap();
    job.settings.steps = Some(0);
    let loss = job.run(&Control::default()).unwrap().loss_before;
    assert!(window.shows("Texture loss over time") && !window.shows("PSNR"));
    assert!(window.shows(&format!("{loss:.3}")));
}
