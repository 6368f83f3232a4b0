//! Narrows the lists of loop iterations from the whole batch, through nested boxes, down to each tile.

use std::sync::MutexGuard;

use bytemuck::Zeroable;

use super::Cpu;
use super::machine::{Executable, Form, Machine, Run};
use crate::engine::{Column, FAN_OUT, Job, Rect, RunError, SlotMode};
use crate::passes::{Culling, IterationList, Passes, schedule};

pub struct Culler {
    test: Executable,
    layout: Vec<IterationList>,
}

/// A culler with its uniforms and boxes.
pub struct Culled<'a> {
    layout: &'a [IterationList],
    run: Run<'a>,
    boxes: &'a [Vec<Rect>],
}

/// One thread's way down through the boxes. It is quickest for tiles that follow each other.
pub struct Descent<'a> {
    culled: &'a Culled<'a>,
    machine: MutexGuard<'a, Machine>,
    /// The boxes that were last entered, from the one around the tile outward.
    path: Vec<Judged>,
}

/// A box, with what matters in each box within it.
#[derive(Clone)]
struct Judged {
    index: Option<usize>,
    /// As a culled program reads them.
    lists: Vec<u32>,
    /// For each iteration on the lists, one bit for each inner box where it matters.
    verdicts: Vec<u16>,
}

impl Culler {
    pub fn new(cpu: Cpu, culling: &Culling, passes: Passes) -> Culler {
        let form = Form {
            mode: SlotMode::PerSample,
            lanes: FAN_OUT,
            in_rows: false,
        };
        let test = Executable::new(cpu, schedule(&culling.test, passes).into(), form);
        Culler {
            test,
            layout: culling.lists.clone(),
        }
    }

    pub fn start<'a>(&'a self, job: &Job<'a>) -> Culled<'a> {
        Culled {
            layout: &self.layout,
            run: self.test.start(job),
            boxes: job.batch.boxes(),
        }
    }
}

impl Culled<'_> {
    /// The words that all the lists take.
    pub fn room(&self) -> usize {
        IterationList::words(self.layout)
    }

    pub fn descent(&self) -> Result<Descent<'_>, RunError> {
        let every_iteration = self
            .layout
            .iter()
            .flat_map(|list| [list.iterations].into_iter().chain(0..list.iterations));
        let whole = Judged {
            index: None,
            lists: every_iteration.collect(),
            verdicts: vec![0; self.room()],
        };
        Ok(Descent {
            culled: self,
            machine: self.run.machine(self.room())?,
            path: vec![whole; self.boxes.len() - 1],
        })
    }
}

impl Descent<'_> {
    /// Writes a tile's lists where a culled program reads them.
    pub fn install(&mut self, tile: usize, live_iterations: &mut [u32]) -> Result<(), RunError> {
        self.enter(0, tile / FAN_OUT)?;
        self.path[0].narrow(self.culled.layout, tile % FAN_OUT, live_iterations);
        Ok(())
    }

    fn enter(&mut self, level: usize, index: usize) -> Result<(), RunError> {
        if self.path[level].index == Some(index) {
            return Ok(());
        }
        if level + 1 < self.path.len() {
            self.enter(level + 1, index / FAN_OUT)?;
        }
        if let [this, outer, ..] = &mut self.path[level..] {
            outer.narrow(self.culled.layout, index % FAN_OUT, &mut this.lists);
        }
        self.judge(level, &self.culled.boxes[level][index * FAN_OUT..])?;
        self.path[level].index = Some(index);
        Ok(())
    }

    /// Tests the iterations on a box's lists in each of the first [`FAN_OUT`] of `boxes`.
    fn judge(&mut self, level: usize, boxes: &[Rect]) -> Result<(), RunError> {
        let (
            machine,
            Judged {
                lists, verdicts, ..
            },
        ) = (&mut *self.machine, &mut self.path[level]);
        let mut columns = [Column::zeroed(); 4];
        for lane in 0..FAN_OUT {
            let bounds = boxes[lane.min(boxes.len() - 1)];
            columns
                .iter_mut()
                .zip(bounds)
                .for_each(|(column, bound)| column.0[lane] = bound);
        }
        let mut marks = std::mem::take(&mut machine.scratch);
        marks.resize(lists.len(), Column::zeroed());
        std::mem::swap(&mut machine.live_iterations, lists);
        let ran = self
            .culled
            .run
            .tiles(machine, &columns, &mut marks, [columns.len(), 0]);
        std::mem::swap(&mut machine.live_iterations, lists);
        ran?;
        for &list in self.culled.layout {
            let places = places(list, lists);
            for (verdict, Column(marks)) in
                verdicts[places.clone()].iter_mut().zip(&mut marks[places])
            {
                let marks = (0..FAN_OUT)
                    .map(|inner| u16::from(std::mem::take(&mut marks[inner]) != 0.0) << inner);
                *verdict = marks.fold(0, |bits, bit| bits | bit);
            }
        }
        machine.scratch = marks;
        Ok(())
    }
}

impl Judged {
    /// Writes the lists of one inner box. It takes no branch, since the verdicts are hard to predict.
    fn narrow(&self, layout: &[IterationList], inner: usize, into: &mut [u32]) {
        for &list in layout {
            let (places, mut length) = (places(list, &self.lists), 0);
            for (&iteration, verdict) in self.lists[places.clone()]
                .iter()
                .zip(&self.verdicts[places.clone()])
            {
                into[places.start + length] = iteration;
                length += usize::from(verdict >> inner & 1);
            }
            into[list.at as usize] = length as u32;
        }
    }
}

/// Where the iterations of one list are.
fn places(list: IterationList, lists: &[u32]) -> std::ops::Range<usize> {
    let first = list.at as usize + 1;
    first..first + lists[first - 1] as usize
}
