//! Turns scheduled code into machine code.
//!
//! `flatten` writes each step as instructions on single vectors, several side by side to hide their
//! latency, and fewer for a value that `shape` finds to be the same along rows or columns. `allocate`
//! gives them registers, and drives an `Emitter`, which is all that differs between instruction sets.
//!
//! The code keeps its state in a [`Frame`]. For anything rare, such as an integer division or a
//! longer tape, it returns with a [`Request`], and is entered again once safe Rust has answered.
//! Every computed index is clamped by the code itself, so no value can lead it out of its memory.

mod allocate;
mod emitter;
mod flat;
mod flatten;
mod frame;
mod instruction_set;
mod neon;
mod placement;
mod shape;
mod x86;

use std::io;

use super::machine::{Form, Line, Ports};
use crate::engine::{RunError, SlotMode, TILE};
use crate::passes::Code;
use emitter::Emitter;
use flat::Request;
use frame::Field;
pub use frame::Frame;
pub use instruction_set::InstructionSet;
#[cfg(test)]
pub use placement::IS_REFUSED;
use placement::Placement;
use shape::{Rate, Shape};

/// Separate code for rows and columns is worth compiling if there is at least one value that a row or
/// column shares for every so many values that each sample computes.
const SAMPLE_VALUES_PER_SHARED: usize = 25;

/// Takes the frame, the columns, the outputs and the slots, and gives the number of a request.
#[cfg(target_arch = "x86_64")]
type Entry = unsafe extern "sysv64" fn(*mut Line, *const f32, *mut f32, *mut f32) -> u32;
#[cfg(not(target_arch = "x86_64"))]
type Entry = unsafe extern "C" fn(*mut Line, *const f32, *mut f32, *mut f32) -> u32;

pub struct Jit {
    placement: Placement,
    shape: Shape,
    /// How many of a tile's lanes are computed.
    lanes: usize,
    /// By number, each with the offset at which the code goes on. The first ends the set-up.
    requests: Vec<(Request, usize)>,
    frame_lines: usize,
}

impl Jit {
    /// Fails if the system refuses executable memory, or a table is too long for a 32-bit offset.
    pub fn compile(set: InstructionSet, code: &Code, form: Form) -> io::Result<Jit> {
        assert!(set.is_available(), "this processor has no {set:?}");
        if code
            .extents
            .iter()
            .any(|&words| words > i32::MAX as usize / 4)
        {
            return Err(io::ErrorKind::OutOfMemory.into());
        }
        match set {
            InstructionSet::Avx512 => Jit::assemble(x86::X86::<16>::new(), code, form),
            InstructionSet::Avx2 => Jit::assemble(x86::X86::<8>::new(), code, form),
            InstructionSet::Neon => Jit::assemble(neon::Neon::new(), code, form),
        }
    }

    fn assemble<E: Emitter>(
        mut emitter: E,
        code: &Code,
        Form {
            mode,
            lanes,
            in_rows,
        }: Form,
    ) -> io::Result<Jit> {
        let shape = Shape::choose(code, mode, E::LANES, lanes);
        let allocated = allocate::allocate(
            &flatten::flatten(code, shape, &shape::rates(code, shape, in_rows)),
            &mut emitter,
        );
        let bytes = emitter.assembler().take().expect("every label is placed");
        let frame_lines = allocated.frame_bytes.div_ceil(size_of::<Line>());
        Ok(Jit {
            placement: Placement::new(&bytes)?,
            shape,
            lanes,
            requests: allocated.requests,
            frame_lines,
        })
    }

    /// Whether enough of the work is the same along rows or columns to be worth code of its own.
    pub fn gains_from_rows(code: &Code) -> bool {
        let rates = shape::rates(code, Shape::choose(code, SlotMode::Summed, 1, TILE), true);
        let count = |wanted: fn(&Rate) -> bool| rates.iter().filter(|rate| wanted(rate)).count();
        count(|rate| matches!(rate, Rate::Column | Rate::Row { .. })) * SAMPLE_VALUES_PER_SHARED
            > count(|&rate| rate == Rate::Sample)
    }

    pub fn set_up(
        &self,
        code: &Code,
        frame: &mut Frame,
        ports: &mut Ports,
    ) -> Result<(), RunError> {
        frame.prepare(code, self.shape, self.frame_lines);
        self.enter(code, frame, ports);
        self.run(code, self.placement.prepare(), frame, ports, 0, 0)
    }

    /// Runs each tile of the ports.
    pub fn tiles(&self, code: &Code, frame: &mut Frame, ports: &mut Ports) -> Result<(), RunError> {
        let width = self.shape.mode.output_width(code);
        let (start, bundle) = (self.requests[0].1, self.shape.lanes());
        self.enter(code, frame, ports);
        self.placement.with(|bytes| {
            while ports.has_tile() {
                assert!(ports.columns.len() >= code.columns && ports.outputs.len() >= width);
                let mut lane = 0;
                while lane < self.lanes {
                    self.run(code, bytes, frame, ports, start, lane)?;
                    lane += bundle;
                }
                ports.next_tile();
            }
            Ok(())
        })
    }

    /// Checks the sizes of what all tiles share, and tells the code where it is.
    #[inline]
    fn enter(&self, code: &Code, frame: &mut Frame, ports: &mut Ports) {
        let slots = if self.shape.mode == SlotMode::Summed {
            code.slots
        } else {
            0
        };
        assert!(
            frame.lines.len() >= self.frame_lines
                && ports.sums.len().min(ports.touched.len()) >= slots
        );
        assert!(
            ports
                .memories
                .iter()
                .zip(code.extents)
                .all(|(memory, extent)| memory.len() >= extent)
        );
        frame.point_at(ports);
    }

    /// Runs from an entry to its end, for the bundle of samples that starts at a lane of the tile.
    #[inline(always)]
    fn run(
        &self,
        code: &Code,
        bytes: &[u8],
        frame: &mut Frame,
        ports: &mut Ports,
        mut offset: usize,
        lane: usize,
    ) -> Result<(), RunError> {
        frame.set(Field::ITERATIONS_IN_ALL, 0);
        loop {
            let outputs = ports.outputs.as_mut_ptr();
            let slots: *mut f32 = match self.shape.mode {
                SlotMode::Summed => ports.sums.as_mut_ptr().cast(),
                SlotMode::PerSample => outputs
                    .wrapping_add(code.outputs)
                    .cast::<f32>()
                    .wrapping_add(lane),
            };
            frame.set(Field::SLOTS, slots as u64);
            // SAFETY: `offset` is an entry that `allocate` made, in an executable copy of code
            // that this processor can run. The code touches the frame, the tapes that the frame owns,
            // and the ports, whose sizes `enter` and `tiles` check against the extents of the steps
            // that it was made from. The set-up has no step that touches a tile.
            let request = unsafe {
                let entry =
                    std::mem::transmute::<*const u8, Entry>(bytes.as_ptr().wrapping_add(offset));
                entry(
                    frame.lines.as_mut_ptr(),
                    ports.columns.as_ptr().cast::<f32>().wrapping_add(lane),
                    outputs.cast::<f32>().wrapping_add(lane),
                    slots,
                )
            };
            let (request, resume) = self.requests[request as usize];
            if let Request::Done = request {
                return Ok(());
            }
            frame.answer(request, code, self.shape, ports, lane)?;
            frame.point_at(ports);
            offset = resume;
        }
    }
}
