//! Budgets, pausing and stopping, on clocks that the tests set.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::channel;
use std::time::Duration;

use shaderfit::fit::{Ending, Loss, Progress, psnr};
use shaderfit::starters::Starter;
use shaderfit::{
    Clock, Control, Error, FitHandle, FitJob, Fitted, Inputs, Outcome, Picture, Settings, Shader,
    Size, Subject,
};

use crate::shaders::mean_error;

const SECOND: Duration = Duration::from_secs(1);

/// A clock that stands still until it is moved.
#[derive(Clone, Default)]
struct Dial(Arc<AtomicU64>);

impl Dial {
    fn control(&self) -> Control {
        let nanoseconds = self.0.clone();
        Control::with_clock(Clock::new(move || {
            Duration::from_nanos(nanoseconds.load(Relaxed))
        }))
    }

    fn advance(&self, time: Duration) {
        self.0.fetch_add(time.as_nanos() as u64, Relaxed);
    }
}

/// A clock that moves by `tick` each time that it is read, as every run does every few tiles. Its
/// time thus measures work.
fn ticking(tick: Duration) -> Control {
    let readings = AtomicU64::new(0);
    Control::with_clock(Clock::new(move || {
        tick * readings.fetch_add(1, Relaxed) as u32
    }))
}

fn photo(width: u32, height: u32) -> Picture {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/assets/photos/coffee.png");
    Picture::open(path)
        .unwrap()
        .resized(Size::new(width, height).unwrap())
}

fn waves() -> Subject {
    let text = "void mainImage(out vec4 c, vec2 p) { vec2 uv = p / iResolution.xy;
        c.rgb = vec3(0.2, 0.7, 0.9) + vec3(0.1, 0.2, 0.1) * sin(7.0 * uv.x + 3.0 * uv.y); } // @fit";
    Subject::Shader(Shader::from_text("waves.glsl", text).unwrap())
}

fn splats(count: usize) -> Subject {
    Subject::Starter {
        starter: Some(Starter::Splats),
        count: Some(count),
    }
}

fn job(subject: Subject, picture: Picture, budget: Duration) -> FitJob {
    let settings = Settings {
        budget: Some(budget),
        ..Settings::default()
    };
    FitJob {
        subject,
        targets: vec![picture.into()],
        settings,
    }
}

/// The job, waiting after its first report.
fn paused(job: FitJob, dial: &Dial) -> (FitHandle, Progress) {
    let control = dial.control();
    control.set_paused(true);
    let handle = FitHandle::spawn(control, || Ok(job));
    loop {
        assert!(handle.poll(SECOND / 100).is_none(), "it ended while paused");
        if let Some(first) = handle.progress() {
            return (handle, first);
        }
    }
}

fn ended(handle: &FitHandle, watch: impl FnMut(&Progress)) -> Fitted {
    match handle.wait(watch).unwrap() {
        Outcome::Ended(fitted) => fitted,
        Outcome::Abandoned(_) => panic!("the fit was abandoned"),
    }
}

#[test]
fn a_budget_that_expires_ends_the_fit_with_its_best() {
    let (dial, picture) = (Dial::default(), photo(48, 32));
    let (handle, first) = paused(job(splats(30), picture.clone(), 3600 * SECOND), &dial);
    handle.set_paused(false);
    let mut is_expired = false;
    let fitted = ended(&handle, |best| {
        if best.steps > first.steps && !std::mem::replace(&mut is_expired, true) {
            dial.advance(3600 * SECOND);
        }
    });
    assert_eq!(fitted.ending, Ending::Budget);
    assert!(fitted.steps < 10_000 && fitted.error_after < first.error);
}

#[test]
fn every_kind_of_fit_keeps_to_its_budget() {
    let budget = 10 * SECOND;
    for (subject, loss) in [
        (waves(), Loss::L2),
        (waves(), Loss::Texture),
        (splats(40), Loss::L2),
    ] {
        let mut job = job(subject, photo(900, 600), budget);
        job.settings.loss = loss;
        let fitted = job.run(&ticking(SECOND / 1000)).unwrap();
        assert!(
            fitted.elapsed < budget * 11 / 10,
            "{loss:?}: {:?}",
            fitted.elapsed
        );
        assert!(
            fitted.elapsed > budget / 4 && fitted.loss_after < fitted.loss_before,
            "{loss:?}"
        );
    }
}

#[test]
fn the_time_that_loading_takes_counts() {
    let dial = Dial::default();
    let (control, slow) = (dial.control(), dial.clone());
    let late = FitHandle::spawn(control, move || {
        slow.advance(SECOND);
        Ok(job(waves(), photo(48, 32), SECOND))
    });
    let fitted = ended(&late, |_| {});
    assert_eq!((fitted.ending, fitted.steps), (Ending::Budget, 0));
}

#[test]
fn stop_ends_a_paused_fit_and_loses_nothing() {
    for subject in [waves(), splats(30)] {
        let (handle, first) = paused(job(subject, photo(48, 32), SECOND), &Dial::default());
        handle.stop();
        let fitted = ended(&handle, |_| {});
        assert_eq!(fitted.ending, Ending::Stopped);
        assert!(fitted.error_after < 1.01 * first.error);
        assert!(handle.join(60 * SECOND));
    }
}

#[test]
fn a_fit_that_does_not_answer_ctrl_c_is_abandoned_after_three_quarters_of_a_second() {
    let (dial, (release, compiler)) = (Dial::default(), channel::<()>());
    let handle = FitHandle::spawn(dial.control(), move || {
        _ = compiler.recv();
        Err(Error::NoPicture)
    });
    // This is all that the signal's handler does.
    handle.cancel().stop_flag().store(true, Relaxed);
    assert!(handle.poll(Duration::ZERO).is_none());
    dial.advance(SECOND * 7 / 10);
    assert!(handle.poll(Duration::ZERO).is_none());
    dial.advance(SECOND / 10);
    assert!(matches!(
        handle.poll(Duration::ZERO),
        Some(Ok(Outcome::Abandoned(None)))
    ));
    assert!(!handle.join(Duration::ZERO));
    drop(release);
}

#[test]
fn dropping_the_handle_stops_the_fit() {
    let (handle, _) = paused(job(waves(), photo(48, 32), SECOND), &Dial::default());
    let cancel = handle.cancel().clone();
    assert!(!cancel.is_cancelled());
    drop(handle);
    assert!(cancel.is_cancelled());
}

#[test]
fn a_starter_reports_its_error_on_the_picture_at_its_own_size() {
    // Grain that the smaller canvas averages away.
    let size = Size::new(1024, 768).unwrap();
    let grainy = Picture::from_fn(size, |x, y| {
        let grey = 0.2 + 0.2 * x as f32 / 1024.0 + 0.4 * ((x + y) % 2) as f32;
        [grey, grey, grey, 1.0]
    });
    let (_handle, first) = paused(job(splats(20), grainy.clone(), SECOND), &Dial::default());
    let shown = first.shader.unwrap().with_values(&first.values).unwrap();
    let error = mean_error(&shown.render(size, &Inputs::default()).unwrap(), &grainy);
    assert!((psnr(error) - psnr(first.error)).abs() < 0.2);
}

#[test]
fn a_count_too_large_for_the_budget_does_about_as_well_as_the_usual_one() {
    let [usual, large] = [500, 50_000].map(|count| {
        let fitted = job(splats(count), photo(1200, 800), 40 * SECOND).run(&ticking(SECOND / 200));
        psnr(fitted.unwrap().error_after)
    });
    assert!(
        usual > 15.0 && large > usual - 1.5,
        "{large} against {usual}"
    );
}
