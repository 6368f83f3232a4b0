//! Turns scheduled code into machine code.
//!
//! `flatten` writes each step as instructions on single vectors, several side by side to hide their
//! latency. `allocate` gives them registers, and drives an `Emitter`, which is all that differs
//! between instruction sets.
//!
//! The code keeps its state in a [`Frame`]. For anything rare, such as an integer division or a
//! longer tape, it returns with a [`Request`], and is entered again once safe Rust has answered.
//! Every computed index is clamped by the code itself, so no value can lead it out of its memory.

mod allocate;
mod emitter;
mod flatten;
mod frame;
mod neon;
mod x86;

use dynasmrt::AssemblyOffset;
use dynasmrt::mmap::{ExecutableBuffer, MutableBuffer};

use super::machine::{Line, Ports};
use crate::engine::{RunError, SlotMode};
use crate::passes::Code;
use emitter::Emitter;
use flatten::{Request, Shape};
use frame::Field;
pub use frame::Frame;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InstructionSet {
    Avx512,
    Avx2,
    Neon,
}

impl InstructionSet {
    /// The sets that this processor has, best first.
    pub fn available() -> impl Iterator<Item = InstructionSet> {
        [
            InstructionSet::Avx512,
            InstructionSet::Avx2,
            InstructionSet::Neon,
        ]
        .into_iter()
        .filter(|set| set.is_available())
    }

    fn is_available(self) -> bool {
        match self {
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx512 => {
                is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512dq")
            }
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx2 => {
                is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")
            }
            InstructionSet::Neon => cfg!(all(target_arch = "aarch64", target_feature = "neon")),
            #[cfg(not(target_arch = "x86_64"))]
            _ => false,
        }
    }
}

/// Takes the frame, the columns, the outputs and the slots, and gives the number of a request.
#[cfg(target_arch = "x86_64")]
type Entry = unsafe extern "sysv64" fn(*mut Line, *const f32, *mut f32, *mut f32) -> u32;
#[cfg(not(target_arch = "x86_64"))]
type Entry = unsafe extern "C" fn(*mut Line, *const f32, *mut f32, *mut f32) -> u32;

pub struct Jit {
    buffer: ExecutableBuffer,
    shape: Shape,
    /// How many of a tile's lanes are computed.
    lanes: usize,
    /// By number, each with the offset at which the code goes on. The first ends the set-up.
    requests: Vec<(Request, usize)>,
    frame_lines: usize,
}

impl Jit {
    pub fn compile(
        set: InstructionSet,
        code: &Code,
        mode: SlotMode,
        lanes: usize,
    ) -> Result<Jit, RunError> {
        assert!(set.is_available(), "this processor has no {set:?}");
        match set {
            InstructionSet::Avx512 => Jit::assemble(x86::X86::<16>::new(), code, mode, lanes),
            InstructionSet::Avx2 => Jit::assemble(x86::X86::<8>::new(), code, mode, lanes),
            InstructionSet::Neon => Jit::assemble(neon::Neon::new(), code, mode, lanes),
        }
    }

    fn assemble<E: Emitter>(
        mut emitter: E,
        code: &Code,
        mode: SlotMode,
        lanes: usize,
    ) -> Result<Jit, RunError> {
        let shape = Shape::choose(code, mode, E::LANES, lanes);
        let allocated = allocate::allocate(
            &flatten::flatten(code, shape),
            Field::spills(code),
            &mut emitter,
        );
        let bytes = emitter.finish();
        let refused = |error| {
            RunError::Device(format!(
                "the system gives no memory for machine code: {error}"
            ))
        };
        let mut buffer = MutableBuffer::new(bytes.len()).map_err(refused)?;
        buffer.set_len(bytes.len());
        buffer.copy_from_slice(&bytes);
        dynasmrt::cache_control::synchronize_icache(&buffer);
        let frame_lines = allocated.frame_bytes.div_ceil(size_of::<Line>());
        Ok(Jit {
            buffer: buffer.make_exec().map_err(refused)?,
            shape,
            lanes,
            requests: allocated.requests,
            frame_lines,
        })
    }

    pub fn set_up(
        &self,
        code: &Code,
        frame: &mut Frame,
        ports: &mut Ports,
    ) -> Result<(), RunError> {
        dynasmrt::cache_control::prepare_for_execution(&self.buffer);
        frame.prepare(code, self.shape, self.frame_lines);
        self.run(code, frame, ports, None)
    }

    pub fn tile(&self, code: &Code, frame: &mut Frame, ports: &mut Ports) -> Result<(), RunError> {
        let written = code.outputs
            + if self.shape.mode == SlotMode::PerSample {
                code.slots
            } else {
                0
            };
        assert!(ports.columns.len() >= code.columns && ports.outputs.len() >= written);
        (0..self.lanes)
            .step_by(self.shape.lanes())
            .try_for_each(|lane| self.run(code, frame, ports, Some(lane)))
    }

    /// Runs the bundle of samples that starts at a lane of the tile, or with none, the set-up.
    #[inline]
    fn run(
        &self,
        code: &Code,
        frame: &mut Frame,
        ports: &mut Ports,
        bundle: Option<usize>,
    ) -> Result<(), RunError> {
        let summed = self.shape.mode == SlotMode::Summed;
        assert!(
            frame.lines.len() >= self.frame_lines
                && (!summed || ports.sums.len().min(ports.touched.len()) >= code.slots)
        );
        assert!(
            ports
                .memories
                .iter()
                .zip(code.extents)
                .all(|(memory, extent)| memory.len() >= extent)
        );
        let lane = bundle.unwrap_or(0);
        let mut offset = if bundle.is_some() {
            self.requests[0].1
        } else {
            0
        };
        frame.set(Field::TURNS_IN_ALL, 0);
        loop {
            let outputs = ports.outputs.as_mut_ptr();
            let slots: *mut f32 = if summed {
                ports.sums.as_mut_ptr().cast()
            } else {
                outputs
                    .wrapping_add(code.outputs)
                    .cast::<f32>()
                    .wrapping_add(lane)
            };
            frame.point_at(ports, slots);
            // SAFETY: `offset` is an entry that `allocate` made, in code for an instruction set
            // that this processor has. The code touches the frame, the tapes that the frame owns,
            // and the ports, whose sizes are checked above and in `tile` against the extents of the
            // steps that it was made from. The set-up has no step that touches a tile.
            let request = unsafe {
                let entry = std::mem::transmute::<*const u8, Entry>(
                    self.buffer.ptr(AssemblyOffset(offset)),
                );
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
            offset = resume;
        }
    }
}
