//! Compiled code, and the memory with which each thread runs it.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use bytemuck::{Pod, Zeroable};

use super::Cpu;
use super::interpreter::Interpreter;
use super::jit::{Frame, Jit};
use crate::engine::{Column, Job, RunError, SlotMode};
use crate::passes::{Code, Memory, Step};
use crate::picture::CHANNELS;

/// The most that the tape of one loop may take.
pub const TAPE_LIMIT_BYTES: usize = 256 << 20;

/// A cache line: the widest vector, and what a summed slot takes.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Line(pub [f32; 16]);

/// What code reads and writes while it runs some tiles.
pub struct Ports<'a> {
    /// By [`Memory::index`].
    pub memories: [&'a [u32]; Memory::COUNT],
    /// The tiles that are left, each `widths[0]` columns wide here and `widths[1]` in the outputs.
    pub columns: &'a [Column],
    widths: [usize; 2],
    /// With the slots after the outputs, where they are per sample.
    pub outputs: &'a mut [Column],
    /// The slots where they are summed, and for each whether anything may have been added.
    pub sums: &'a mut [Line],
    pub touched: &'a mut [bool],
}

impl Ports<'_> {
    #[inline]
    pub fn has_tile(&self) -> bool {
        !self.columns.is_empty()
    }

    #[inline]
    pub fn next_tile(&mut self) {
        self.columns = &self.columns[self.widths[0]..];
        self.outputs = &mut std::mem::take(&mut self.outputs)[self.widths[1]..];
    }

    /// Reads the word at `first + index`, or the last of the `len` there.
    #[inline]
    pub fn table(&self, memory: Memory, first: u32, len: u32) -> impl Fn(u32) -> u32 {
        let words = &self.memories[memory.index()][first as usize..][..len as usize];
        let last = words.len().checked_sub(1).expect("no table is empty");
        move |index| words[last.min(index as usize)]
    }

    pub fn accumulate(&mut self, code: &Code, slot: usize, lane: usize, value: f32, factor: f32) {
        let sum = match self.sums.get_mut(slot) {
            Some(Line(lanes)) => {
                self.touched[slot] = true;
                &mut lanes[lane % 16]
            }
            None => &mut self.outputs[code.outputs + slot].0[lane],
        };
        *sum = value.mul_add(factor, *sum);
    }
}

/// What code is compiled for.
#[derive(Clone, Copy)]
pub struct Form {
    pub mode: SlotMode,
    /// How many of a tile's lanes are computed.
    pub lanes: usize,
    /// Whether the samples of each tile lie in rows and columns.
    pub in_rows: bool,
}

pub struct Executable {
    pub code: Arc<Code>,
    pub form: Form,
    jit: Option<Jit>,
    /// The summed slots that are added to without being marked.
    always_touched: Vec<bool>,
    /// One for each thread of the pool, and one for all others.
    machines: Vec<Mutex<Machine>>,
}

/// Aligned so that no two threads write to one cache line.
#[derive(Default)]
#[repr(align(128))]
pub struct Machine {
    pub live_iterations: Vec<u32>,
    /// Kept between runs for the caller.
    pub scratch: Vec<Column>,
    /// The id of the run whose set-up code this machine has already executed.
    ready_for: Option<u64>,
    /// Whether the sums have been taken since the last tile.
    is_drained: bool,
    frame: Frame,
    interpreter: Interpreter,
    sums: Vec<Line>,
    touched: Vec<bool>,
}

/// An executable with its uniforms.
pub struct Run<'a> {
    executable: &'a Executable,
    id: u64,
    uniforms: Vec<u32>,
    texels: [&'a [u32]; CHANNELS],
}

impl Executable {
    pub fn new(cpu: Cpu, code: Arc<Code>, form: Form) -> Executable {
        let mode = form.mode;
        let mut always_touched = vec![
            false;
            if mode == SlotMode::Summed {
                code.slots
            } else {
                0
            }
        ];
        Code::walk(&code.sample, &mut |step| {
            if let (
                Step::Accumulate {
                    slots, index: None, ..
                },
                SlotMode::Summed,
            ) = (step, mode)
            {
                always_touched[slots.first as usize] = true;
            }
        });
        // A hardened system may refuse executable memory, and then the interpreter runs the code.
        let jit = cpu
            .instructions
            .and_then(|set| Jit::compile(set, &code, form).ok());
        let machines = (0..=rayon::current_num_threads())
            .map(|_| Mutex::default())
            .collect();
        Executable {
            code,
            form,
            jit,
            always_touched,
            machines,
        }
    }

    pub fn start<'a>(&'a self, job: &Job<'a>) -> Run<'a> {
        static RUNS: AtomicU64 = AtomicU64::new(0);
        Run {
            executable: self,
            id: RUNS.fetch_add(1, Ordering::Relaxed),
            uniforms: job.uniforms(&self.code),
            texels: job.texels.words(),
        }
    }
}

impl Run<'_> {
    /// This thread's machine, set up for the run, with room for the lists of so many live iterations.
    pub fn machine(&self, live_iterations: usize) -> Result<MutexGuard<'_, Machine>, RunError> {
        let Executable {
            machines,
            always_touched,
            ..
        } = self.executable;
        let thread = rayon::current_thread_index().map_or(0, |thread| thread + 1) % machines.len();
        let mut machine = machines[thread].lock().expect("no run has panicked");
        if machine.ready_for != Some(self.id) {
            machine.live_iterations.resize(live_iterations, 0);
            machine.sums.resize(always_touched.len(), Line::zeroed());
            machine.touched.resize(always_touched.len(), true);
            // A run that failed may have left sums behind.
            if !machine.is_drained {
                self.take_sums(&mut machine, &mut vec![]);
            }
            self.execute(&mut machine, None, [0; 2])?;
            machine.ready_for = Some(self.id);
        }
        Ok(machine)
    }

    /// `widths` are the columns and the outputs that each tile has.
    #[inline]
    pub fn tiles(
        &self,
        machine: &mut Machine,
        columns: &[Column],
        outputs: &mut [Column],
        widths: [usize; 2],
    ) -> Result<(), RunError> {
        machine.is_drained = false;
        self.execute(machine, Some((columns, outputs)), widths)
    }

    /// Runs some tiles, or with none, the set-up.
    #[inline]
    fn execute(
        &self,
        machine: &mut Machine,
        tile: Option<(&[Column], &mut [Column])>,
        widths: [usize; 2],
    ) -> Result<(), RunError> {
        let Executable {
            code, jit, form, ..
        } = self.executable;
        let is_setup = tile.is_none();
        let (columns, outputs) = tile.unwrap_or_default();
        let [a, b, c, d] = self.texels;
        let memories = [&self.uniforms[..], &machine.live_iterations, a, b, c, d];
        let ports = &mut Ports {
            memories,
            columns,
            widths,
            outputs,
            sums: &mut machine.sums,
            touched: &mut machine.touched,
        };
        match jit {
            Some(jit) if is_setup => jit.set_up(code, &mut machine.frame, ports),
            Some(jit) => jit.tiles(code, &mut machine.frame, ports),
            None if is_setup => machine
                .interpreter
                .run(code, &code.setup, form.lanes, ports),
            None => {
                while ports.has_tile() {
                    machine
                        .interpreter
                        .run(code, &code.sample, form.lanes, ports)?;
                    ports.next_tile();
                }
                Ok(())
            }
        }
    }

    /// Appends the sums so far, with their slots. They start again from zero.
    pub fn take_sums(&self, machine: &mut Machine, sums: &mut Vec<(u32, f32)>) {
        sums.reserve(machine.sums.len());
        for (block, flags) in machine
            .touched
            .chunks(64)
            .enumerate()
            .filter(|(_, flags)| flags.iter().fold(false, |any, &flag| any | flag))
        {
            for slot in (block * 64..)
                .zip(flags)
                .filter(|(_, touched)| **touched)
                .map(|(slot, _)| slot)
            {
                let lanes = std::mem::replace(&mut machine.sums[slot], Line::zeroed()).0;
                let quarter: [f32; 4] = std::array::from_fn(|i| {
                    (lanes[i] + lanes[i + 4]) + (lanes[i + 8] + lanes[i + 12])
                });
                sums.push((slot as u32, quarter.iter().sum()));
            }
        }
        machine
            .touched
            .copy_from_slice(&self.executable.always_touched);
        machine.is_drained = true;
    }
}
