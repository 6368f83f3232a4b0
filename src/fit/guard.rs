//! Keeps what a program means on every driver: no new NaN, negative base, division by zero,
//! turned-round `smoothstep` or longer loop. What the shader already did as typed stays allowed.

use super::{Target, Thinning};
use crate::engine::{Batch, Cancel, Grid, RunError};
use crate::front::Check;
use crate::render::Checks;
use crate::{Error, Shader, Size};

/// How many times as many iterations as typed a loop may take.
const LONGER: f64 = 1.2;
/// Where an operation was undefined as typed, how many times as often it may be, and how many more.
const MORE_UNDEFINED: f64 = 1.5;
const SLACK: f64 = 8.0;
/// The most targets that are watched, spread evenly over all.
const MOST_TARGETS: usize = 4;
/// The most wires that are put back to make some values admissible.
const MOST_CULPRITS: usize = 8;
const BISECTIONS: i32 = 4;

/// How many samples are checked along each side of the picture, where time allows.
#[derive(Clone, Copy)]
pub enum Rigour {
    /// For each step of a descent.
    Quick = 24,
    /// For values that may be the result.
    Thorough = 256,
}

impl Rigour {
    fn index(self) -> usize {
        usize::from(matches!(self, Rigour::Thorough))
    }
}

pub struct Guard {
    watches: Vec<Watch>,
    cancel: Cancel,
}

/// One target's checks, and for each rigour its samples and the counts of the shader as typed.
struct Watch {
    checks: Checks,
    size: Size,
    batches: [Batch; 2],
    typed: [Vec<f64>; 2],
}

impl Watch {
    fn admits(&self, counts: &[f64], rigour: Rigour) -> bool {
        let typed = &self.typed[rigour.index()];
        let was_seen = |place: usize| self.typed.iter().any(|counts| counts[place] > 0.0);
        (0..typed.len()).all(|place| match self.checks.kinds[place] {
            Check::Iterations => counts[place] <= LONGER * typed[place] || !was_seen(place),
            Check::Undefined if was_seen(place) => {
                counts[place] <= MORE_UNDEFINED * typed[place] + SLACK
            }
            Check::Undefined => counts[place] == 0.0,
            // Code that the draft never reaches may take either side, but only one.
            Check::Below if !was_seen(place) && !was_seen(place + 1) => {
                counts[place] * counts[place + 1] == 0.0
            }
            Check::Below => [place, place + 1]
                .into_iter()
                .all(|side| counts[side] == 0.0 || was_seen(side)),
            Check::Above => true,
        })
    }
}

impl Guard {
    pub fn new(
        shader: &Shader,
        free: &[bool],
        targets: &[Target],
        cancel: &Cancel,
    ) -> Result<Guard, Error> {
        let mut watches = vec![];
        for target in targets
            .iter()
            .rev()
            .step_by(targets.len().div_ceil(MOST_TARGETS))
        {
            let size = target.picture.frame();
            let Some(checks) = Checks::new(shader, free, &target.inputs, size)? else {
                continue;
            };
            watches.push(Watch {
                checks,
                size,
                batches: [(); 2].map(|()| Batch::zeroed(0, 2)),
                typed: Default::default(),
            });
        }
        let cancel = cancel.clone();
        Ok(Guard { watches, cancel })
    }

    /// Allows all that the shader does at these values. Nothing is refused before this is called.
    pub fn calibrate(&mut self, start: &[f32], thinning: Thinning) -> Result<(), RunError> {
        let side = |rigour: Rigour| thinning.of((rigour as usize).pow(2)).isqrt() as u32;
        for watch in &mut self.watches {
            let rigours = [Rigour::Quick, Rigour::Thorough];
            watch.batches = rigours.map(|rigour| spanning(watch.size, side(rigour)));
            let counts = |batch| watch.checks.counts(start, batch, &self.cancel);
            watch.typed = [counts(&watch.batches[0])?, counts(&watch.batches[1])?];
        }
        Ok(())
    }

    pub fn admits(&self, values: &[f32], rigour: Rigour) -> Result<bool, RunError> {
        let which = rigour.index();
        for watch in &self.watches {
            let counts = match watch
                .checks
                .counts(values, &watch.batches[which], &self.cancel)
            {
                Err(RunError::Endless(_)) => return Ok(false),
                counts => counts?,
            };
            if !watch.admits(&counts, rigour) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// How many of the shader's operations are undefined somewhere at these values.
    pub fn undefined(&self, values: &[f32], rigour: Rigour) -> Result<usize, RunError> {
        let mut found = 0;
        for Watch {
            checks, batches, ..
        } in &self.watches
        {
            let counts = checks.counts(values, &batches[rigour.index()], &self.cancel)?;
            let counts = checks.kinds.iter().zip(counts);
            found += counts
                .filter(|&(&kind, count)| kind == Check::Undefined && count > 0.0)
                .count();
        }
        Ok(found)
    }

    /// Makes `values` admissible by taking few wires back towards `safe`, and lists those.
    pub fn mend(
        &self,
        values: &mut [f32],
        safe: &[f32],
        rigour: Rigour,
    ) -> Result<Vec<usize>, RunError> {
        let mut suspects: Vec<usize> = (0..values.len())
            .filter(|&wire| values[wire] != safe[wire])
            .collect();
        let (mut culprits, wanted) = (vec![], values.to_vec());
        while !suspects.is_empty() && !self.admits(values, rigour)? {
            // Putting back all the suspects is enough. The last of the shortest such run is a culprit.
            let (mut too_few, mut enough) = (0, suspects.len());
            while enough - too_few > 1 && culprits.len() < MOST_CULPRITS {
                let (middle, mut tried) = ((too_few + enough) / 2, values.to_vec());
                suspects[..middle]
                    .iter()
                    .for_each(|&wire| tried[wire] = safe[wire]);
                *(if self.admits(&tried, rigour)? {
                    &mut enough
                } else {
                    &mut too_few
                }) = middle;
            }
            suspects.truncate(enough);
            for wire in suspects.split_off(too_few) {
                values[wire] = safe[wire];
                culprits.push(wire);
            }
        }
        // The best value often lies right at the boundary, so the culprits go as far as they can.
        let is_smooth = |&wire: &usize| wanted[wire].fract() != 0.0 || safe[wire].fract() != 0.0;
        let smooth: Vec<usize> = culprits.iter().copied().filter(is_smooth).collect();
        for halvings in (1..=BISECTIONS).filter(|_| !smooth.is_empty()) {
            let mut tried = values.to_vec();
            for &wire in &smooth {
                tried[wire] += (wanted[wire] - safe[wire]) * 0.5f32.powi(halvings);
            }
            if self.admits(&tried, rigour)? {
                values.copy_from_slice(&tried);
            }
        }
        Ok(culprits)
    }
}

/// Pixels in a grid that takes in the picture's borders, where most quantities have their extremes.
fn spanning(size: Size, side: u32) -> Batch {
    let along = |pixels: u32, at: usize| {
        let last = pixels.min(side).max(2) - 1;
        (at as u64 * u64::from(pixels - 1) / u64::from(last)).min(u64::from(pixels - 1)) as f32
            + 0.5
    };
    let [columns, rows] = [size.width, size.height].map(|pixels| pixels.min(side) as usize);
    Grid::new(columns, rows).batch(|x, y, _| [along(size.width, x), along(size.height, y)])
}
