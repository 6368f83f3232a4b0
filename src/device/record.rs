//! How both devices have done at one kernel's runs of one size.

use std::time::Duration;

/// The way to a GPU and back takes a good part of this.
const SHORTEST_WORTH_MOVING: Duration = Duration::from_micros(500);
/// The first runs on a GPU also upload and allocate, so it is judged after this many.
const TRIALS: u64 = 3;
/// Each check comes after this many times as many runs as the last.
const CHECK_SPACING: u64 = 16;

#[derive(Default)]
pub struct Record {
    cpu: Times,
    gpu: Times,
    next_check: u64,
}

#[derive(Default)]
struct Times {
    runs: u64,
    best: Option<Duration>,
}

impl Times {
    fn note(&mut self, time: Duration) {
        self.runs += 1;
        self.best = Some(self.best.map_or(time, |best| best.min(time)));
    }
}

impl Record {
    pub fn favours_gpu(&self) -> bool {
        self.cpu.best > Some(SHORTEST_WORTH_MOVING)
            && (self.gpu.runs < TRIALS || self.gpu.best < self.cpu.best)
    }

    /// Says whether a GPU might have gained on this run. A single run is no sign that more will follow.
    pub fn note_cpu(&mut self, time: Duration) -> bool {
        self.cpu.note(time);
        self.cpu.runs > 1 && self.favours_gpu()
    }

    /// Says whether this run must be checked. The first must, and a check stays due until it is passed.
    pub fn note_gpu(&mut self, time: Duration) -> bool {
        self.gpu.note(time);
        self.gpu.runs >= self.next_check
    }

    pub fn pass_check(&mut self) {
        self.next_check = CHECK_SPACING * self.gpu.runs;
    }

    pub fn forget_gpu(&mut self) {
        (self.gpu, self.next_check) = Default::default();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn favours_gpu(cpu_micros: u64, gpu_micros: &[u64]) -> bool {
        let mut record = Record::default();
        record.note_cpu(Duration::from_micros(cpu_micros));
        for &micros in gpu_micros {
            record.note_gpu(Duration::from_micros(micros));
        }
        record.favours_gpu()
    }

    #[test]
    fn the_gpu_gets_a_few_trials_at_long_runs_and_keeps_those_it_wins() {
        assert!(!favours_gpu(100, &[]));
        assert!(favours_gpu(5000, &[90_000]));
        assert!(favours_gpu(5000, &[90_000, 400, 7000]));
        assert!(!favours_gpu(5000, &[90_000, 6000, 7000]));
    }

    #[test]
    fn checks_grow_rarer() {
        let (mut record, mut checked) = (Record::default(), vec![]);
        for run in 1..1000 {
            if record.note_gpu(Duration::ZERO) {
                record.pass_check();
                checked.push(run);
            }
        }
        assert_eq!(checked, [1, 16, 256]);
    }
}
