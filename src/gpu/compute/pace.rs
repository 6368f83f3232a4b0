//! How many workgroups go in one dispatch.
//!
//! Measured times keep a dispatch short enough for a smooth desktop. They cannot foresee a heavy
//! part of the picture or new wire values, and a system resets a GPU that is busy for about 2 s. So
//! each thread also gets an allowance of work, and gives up when its loops have used it. The job is
//! then run again with fewer workgroups at a time, which leaves each thread more.

use std::time::Duration;

use wgpu::DeviceType;

use crate::engine::{FAN_OUT, TILE};

/// What a submission should take.
const SHORT: Duration = Duration::from_millis(25);
/// Fewer would hardly take less time, since they run side by side.
const FIRST_WORKGROUPS: usize = 256;
const MOST_WORKGROUPS: usize = 1 << 14;
/// Culling works on whole groups of tiles.
const FEWEST_WORKGROUPS: usize = FAN_OUT;
/// A thread's operations mostly wait for each other. At 10 ns each, these take a third of a second.
const MOST_THREAD_WORK: u64 = 1 << 25;

#[derive(Clone, Copy)]
pub struct Pace {
    pub workgroups: usize,
    /// The most workgroups that have not been seen to leave a thread too little work.
    ceiling: usize,
    submission_work: u64,
}

/// The operations that the loops of one submission may run: about half a second of a slow GPU of its kind.
pub fn submission_work(device: DeviceType) -> u64 {
    match device {
        DeviceType::DiscreteGpu => 1 << 38,
        _ => 1 << 35,
    }
}

impl Pace {
    pub fn new(submission_work: u64) -> Pace {
        Pace {
            workgroups: FIRST_WORKGROUPS,
            ceiling: MOST_WORKGROUPS,
            submission_work,
        }
    }

    /// The operations that each thread's loops may run.
    pub fn allowance(self) -> u32 {
        (self.submission_work / (self.workgroups * TILE) as u64).min(MOST_THREAD_WORK) as u32
    }

    /// Takes note that a submission with so many workgroups took this long.
    pub fn measured(&mut self, workgroups: usize, time: Duration) {
        let doubled = time.mul_f64(2.0 * self.workgroups as f64 / workgroups as f64);
        if time > 2 * SHORT && self.workgroups > FIRST_WORKGROUPS {
            self.workgroups /= 2;
        } else if doubled < SHORT {
            self.workgroups = self.ceiling.min(2 * self.workgroups);
        }
    }

    /// Takes note that a thread used up its allowance at the pace `tried`. False if there is no more to give.
    pub fn slow_down(&mut self, tried: Pace) -> bool {
        let fewer = (tried.workgroups / 4).max(FEWEST_WORKGROUPS);
        self.ceiling = self.ceiling.min(fewer);
        self.workgroups = self.workgroups.min(self.ceiling);
        self.allowance() > tried.allowance()
    }
}

#[test]
fn the_pace_grows_only_as_far_as_the_measured_times_justify() {
    let after = |workgroups, millis| {
        let mut pace = Pace {
            workgroups: 512,
            ..Pace::new(1 << 35)
        };
        pace.measured(workgroups, Duration::from_millis(millis));
        pace.workgroups
    };
    assert_eq!([after(512, 10), after(64, 1)], [1024; 2]);
    assert_eq!([after(512, 30), after(64, 10)], [512; 2]);
    assert_eq!(after(512, 60), 256);
}

#[test]
fn a_pace_that_was_too_quick_is_not_tried_again() {
    let mut pace = Pace::new(1 << 35);
    assert!(pace.slow_down(pace));
    pace.measured(64, Duration::ZERO);
    assert_eq!((pace.workgroups, pace.allowance()), (64, 1 << 23));
    assert!(pace.slow_down(pace) && !pace.slow_down(pace));
}
