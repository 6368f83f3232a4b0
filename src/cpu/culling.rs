//! Narrows the lists of loop turns from the whole batch, through nested boxes, down to each tile.

use bytemuck::Zeroable;
use rayon::prelude::*;

use super::Cpu;
use super::machine::{Executable, Form, Run};
use crate::engine::{Column, FAN_OUT, Job, Rect, RunError, SlotMode};
use crate::passes::{Culling, Passes, TurnList, schedule};

/// For each culled loop, the turns that may matter in some box.
type Lists = Vec<Vec<u32>>;

pub struct Culler {
    test: Executable,
    lists: Vec<TurnList>,
}

/// One run's lists for each group of [`FAN_OUT`] tiles.
pub struct Culled<'a> {
    culler: &'a Culler,
    run: Run<'a>,
    tiles: &'a [Rect],
    groups: Vec<Lists>,
}

/// For each turn on a box's lists, one bit for each box within it where the turn matters.
pub struct Verdicts<'a> {
    layout: &'a [TurnList],
    lists: &'a Lists,
    bits: Vec<Vec<u16>>,
}

impl Culler {
    pub fn new(cpu: Cpu, culling: &Culling, passes: Passes) -> Result<Culler, RunError> {
        let test = Executable::new(
            cpu,
            schedule(&culling.test, passes).into(),
            Form {
                mode: SlotMode::PerSample,
                lanes: FAN_OUT,
                in_rows: false,
            },
        )?;
        Ok(Culler {
            test,
            lists: culling.lists.clone(),
        })
    }

    pub fn start<'a>(&'a self, job: &Job<'a>) -> Result<Culled<'a>, RunError> {
        let levels = job.batch.boxes();
        let every_turn = self
            .lists
            .iter()
            .map(|list| (0..list.turns).collect())
            .collect();
        let mut culled = Culled {
            culler: self,
            run: self.test.start(job),
            tiles: &levels[0],
            groups: vec![every_turn],
        };
        for level in levels[1..levels.len() - 1].iter().rev() {
            let narrow = |(boxes, lists): (&[Rect], &Lists)| {
                let verdicts = culled.judge(boxes, lists)?;
                Ok((0..boxes.len())
                    .map(|inner| verdicts.lists(inner))
                    .collect::<Vec<Lists>>())
            };
            let narrowed: Vec<_> = level
                .par_chunks(FAN_OUT)
                .zip(&culled.groups)
                .map(narrow)
                .collect::<Result<_, RunError>>()?;
            culled.groups = narrowed.into_iter().flatten().collect();
        }
        Ok(culled)
    }
}

impl Culled<'_> {
    /// The words that all the lists take.
    pub fn room(&self) -> usize {
        self.culler
            .lists
            .iter()
            .map(|list| 1 + list.turns as usize)
            .sum()
    }

    pub fn group(&self, group: usize) -> Result<Verdicts<'_>, RunError> {
        self.judge(
            self.tiles
                .chunks(FAN_OUT)
                .nth(group)
                .expect("the group has tiles"),
            &self.groups[group],
        )
    }

    fn judge<'a>(&'a self, boxes: &[Rect], lists: &'a Lists) -> Result<Verdicts<'a>, RunError> {
        let layout = &self.culler.lists;
        let mut machine = self.run.machine(self.room())?;
        for (list, turns) in layout.iter().zip(lists) {
            let memory = &mut machine.live_turns[list.at as usize..];
            memory[0] = turns.len() as u32;
            memory[1..=turns.len()].copy_from_slice(turns);
        }
        let mut marks = std::mem::take(&mut machine.scratch);
        marks.resize(self.culler.test.code.slots, Column::zeroed());
        let mut columns = [Column::zeroed(); 4];
        for lane in 0..FAN_OUT {
            columns
                .iter_mut()
                .zip(boxes[lane.min(boxes.len() - 1)])
                .for_each(|(column, bound)| column.0[lane] = bound);
        }
        self.run.tiles(&mut machine, &columns, &mut marks, [4, 0])?;
        let mut bits_of = |(list, turns): (&TurnList, &Vec<u32>)| {
            let marks = marks[list.at as usize + 1..][..turns.len()]
                .iter_mut()
                .map(|column| &mut column.0[..FAN_OUT]);
            marks
                .map(|marks| {
                    (0..).zip(marks).fold(0, |bits, (inner, mark)| {
                        bits | u16::from(std::mem::take(mark) != 0.0) << inner
                    })
                })
                .collect()
        };
        let bits = layout.iter().zip(lists).map(&mut bits_of).collect();
        machine.scratch = marks;
        Ok(Verdicts {
            layout,
            lists,
            bits,
        })
    }
}

impl Verdicts<'_> {
    /// Writes the lists of one inner box where a culled program reads them.
    pub fn install(&self, inner: usize, live_turns: &mut [u32]) {
        for (index, list) in self.layout.iter().enumerate() {
            let at = list.at as usize;
            live_turns[at] = self.filter(index, inner, &mut live_turns[at + 1..]) as u32;
        }
    }

    fn lists(&self, inner: usize) -> Lists {
        let list = |(index, outer): (usize, &Vec<u32>)| {
            let mut turns = vec![0; outer.len()];
            let length = self.filter(index, inner, &mut turns);
            turns[..length].to_vec()
        };
        self.lists.iter().enumerate().map(list).collect()
    }

    /// Without a branch, since the bits are hard to predict.
    fn filter(&self, list: usize, inner: usize, into: &mut [u32]) -> usize {
        self.lists[list]
            .iter()
            .zip(&self.bits[list])
            .fold(0, |length, (&turn, bits)| {
                into[length] = turn;
                length + usize::from(bits >> inner & 1)
            })
    }
}
