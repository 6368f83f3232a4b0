//! Following a fit while it runs: a progress bar, and the signals that stop it.

use std::io;

use indicatif::{ProgressBar, ProgressStyle};
use shaderfit::Choice;
use shaderfit::fit::{Loss, Progress, psnr};
use shaderfit::{Control, Settings};
use signal_hook::consts::signal;

const BAR_LENGTH: u64 = 1000;

/// For the rest of the process, Ctrl-C, a request to terminate and a closed terminal stop the fit.
pub fn stop_on_signals(control: &Control) -> io::Result<()> {
    let register = |signal| signal_hook::flag::register(signal, control.cancel().stop_flag());
    #[cfg(unix)]
    if !is_ignored(signal::SIGHUP) {
        register(signal::SIGHUP)?;
    }
    register(signal::SIGINT)
        .and(register(signal::SIGTERM))
        .map(drop)
}

/// Whether the process was started with a signal ignored, as `nohup` does. Only Linux tells.
#[cfg(unix)]
fn is_ignored(signal: i32) -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let mask = mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok());
    mask.is_some_and(|mask| mask >> (signal - 1) & 1 == 1)
}

/// Shows progress on a terminal. The bar is cleared when this is dropped.
pub fn progress_bar(settings: &Settings) -> impl Fn(&Progress) + use<> {
    let Settings {
        budget,
        steps,
        loss,
        ..
    } = *settings;
    let template = if budget.is_some() || steps.is_some() {
        "{bar:30} {elapsed} {msg}"
    } else {
        "{spinner} {elapsed} {msg}"
    };
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    let bar = ProgressBar::new(BAR_LENGTH).with_style(style);
    move |progress| {
        let by_time = budget.map_or(0.0, |budget| progress.elapsed.div_duration_f64(budget));
        let by_steps = steps.map_or(0.0, |most| progress.steps as f64 / most as f64);
        bar.set_position((BAR_LENGTH as f64 * by_time.max(by_steps)) as u64);
        bar.set_message(message(loss, progress));
    }
}

fn message(loss: Loss, progress: &Progress) -> String {
    let figure = match loss.compares_pixels() {
        false => format!("{} loss {:.4}", loss.label(), progress.loss),
        true => format!("{:.1} dB", psnr(progress.error)),
    };
    let stage = format!("{:?}", progress.stage).to_lowercase();
    format!("{figure}, {} steps, {stage}", progress.steps)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bar_shows_the_figure_that_suits_the_loss() {
        let progress = Progress {
            shader: None,
            values: Default::default(),
            error: 0.01,
            loss: 0.25,
            stage: shaderfit::fit::Stage::Searching,
            steps: 7,
            elapsed: Default::default(),
        };
        assert_eq!(message(Loss::L2, &progress), "20.0 dB, 7 steps, searching");
        assert_eq!(
            message(Loss::Texture, &progress),
            "texture loss 0.2500, 7 steps, searching"
        );
    }
}
