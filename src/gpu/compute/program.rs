//! A plan, scheduled, with the sizes of what it keeps on the device.

use rustc_hash::FxHashMap;

use super::setup::HostSetup;
use crate::engine::{Job, Plan, SlotMode, TILE};
use crate::ir::{Func, Op};
use crate::passes::{
    Code, IterationList, Memory, PassName, Source, Step, Uniform, Var, schedule, schedule_keeping,
};

/// How many sums a subgroup makes at once, each in a lane of its own.
pub const SEATS: usize = 8;

/// The lanes that branch and loop together, and share a row of partial sums.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bundle {
    Subgroup { fewest_lanes: usize },
    Thread,
}

impl Bundle {
    pub fn of(adapter: &wgpu::AdapterInfo, has_subgroups: bool) -> Bundle {
        let fewest_lanes = match adapter.backend {
            // wgpu cannot ask Metal, and reports 4 for every GPU. Those that have subgroup
            // operations run 32 lanes (Apple), 32 or 64 (AMD), or 8 to 32 (Intel).
            wgpu::Backend::Metal => SEATS,
            _ => adapter.subgroup_min_size as usize,
        };
        if has_subgroups && fewest_lanes >= SEATS {
            Bundle::Subgroup { fewest_lanes }
        } else {
            Bundle::Thread
        }
    }

    pub fn most_in_a_tile(self) -> usize {
        match self {
            Bundle::Subgroup { fewest_lanes } => TILE.div_ceil(fewest_lanes),
            Bundle::Thread => TILE,
        }
    }
}

/// How a kernel computes with floats.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arithmetic {
    /// As the CPU does, to the bit.
    Exact,
    /// With the hardware's own functions, and as the driver likes to fuse and reorder.
    Approximate,
}

impl Arithmetic {
    /// Reading a value back for each sample takes longer than most shaders do, so only a program
    /// that gives nothing but sums has much to gain.
    fn of(plan: &Plan) -> Arithmetic {
        let only_sums = plan.slots == SlotMode::Summed && plan.program.outputs.is_empty();
        if only_sums && plan.passes.has(PassName::Approximate) {
            Arithmetic::Approximate
        } else {
            Arithmetic::Exact
        }
    }

    /// The functions that are left to WGSL.
    fn functions(self) -> &'static [Func] {
        use Func::*;
        match self {
            Arithmetic::Exact => &[],
            Arithmetic::Approximate => &[Neg, Abs, Sin, Cos, Exp2, Log2, ToInt],
        }
    }
}

pub struct Program {
    pub code: Code,
    host_setup: HostSetup,
    pub arithmetic: Arithmetic,
    pub slots: SlotMode,
    pub bundle: Bundle,
    pub lists: Option<Lists>,
}

/// The lists of live iterations that each tile has, and the test that finds them.
pub struct Lists {
    pub test: Code,
    pub layout: Vec<IterationList>,
}

impl Lists {
    /// The words of a tile's lists when they are full.
    pub fn entries(&self) -> usize {
        IterationList::words(&self.layout)
    }

    /// The words that a tile takes: its lists, then a bit for each entry.
    pub fn stride(&self) -> usize {
        self.entries() + self.entries().next_multiple_of(TILE) / 32
    }
}

impl Program {
    pub fn new(plan: &Plan, bundle: Bundle) -> Program {
        // A thread has little memory for a tape, and the driver orders instructions itself.
        let passes = plan.passes.without(PassName::Tape).without(PassName::Order);
        let arithmetic = Arithmetic::of(plan);
        let mut code = schedule_keeping(&plan.program, passes, arithmetic.functions());
        let reads_lists = code.extents[Memory::LiveIterations.index()] > 0;
        let culling = plan.culling.as_ref().filter(|_| reads_lists);
        Program {
            host_setup: HostSetup::take(&mut code),
            code,
            arithmetic,
            slots: plan.slots,
            bundle,
            lists: culling.map(|culling| Lists {
                test: schedule(&culling.test, passes),
                layout: culling.lists.clone(),
            }),
        }
    }

    /// The code's uniforms, and from [`Self::first_test_word`] on, those of the culling test.
    pub fn uniforms(&self, job: &Job) -> Vec<u32> {
        let mut uniforms = self.host_setup.uniforms(&self.code, job);
        uniforms.extend(
            self.lists
                .iter()
                .flat_map(|lists| job.uniforms(&lists.test)),
        );
        uniforms
    }

    pub fn first_test_word(&self) -> usize {
        self.host_setup.words(&self.code)
    }

    pub fn summed_slots(&self) -> usize {
        self.slots.sums(&self.code)
    }

    pub fn output_width(&self) -> usize {
        self.slots.output_width(&self.code)
    }

    pub fn live_stride(&self) -> usize {
        self.lists.as_ref().map_or(0, Lists::stride)
    }

    /// For each loop, a guess at the iterations that its tape needs: the constant that its test compares
    /// with. Every thread clears its tapes, so too high a guess is slow. Too low a guess
    /// makes the kernel compile again.
    pub fn likely_iterations(&self) -> Vec<u32> {
        const UNKNOWN: u32 = 16;
        const WORDS: usize = 1024;
        let (code, constants) = (&self.code, constants(&self.code));
        let columns: usize = code.tapes.iter().map(Vec::len).sum();
        let longest = (WORDS / columns.max(1)).clamp(1, 130) as u32;
        let bound = |step: &Step| match step {
            Step::Set(_, Source::Op(Op::IntLess, [_, bound, _])) => constants.get(bound).copied(),
            Step::Set(_, Source::Op(Op::Less | Op::LessEq, [_, bound, _])) => {
                let bound = f32::from_bits(*constants.get(bound)?);
                (bound > UNKNOWN as f32).then_some(bound as u32)
            }
            _ => None,
        };
        let mut iterations = vec![UNKNOWN.min(longest); code.tapes.len()];
        code.walk_all(&mut |step| {
            if let Step::Loop { id, test, .. } = step
                && let Some(bound) = test.iter().filter_map(bound).max()
            {
                iterations[*id as usize] = bound.saturating_add(2).min(longest);
            }
        });
        iterations
    }
}

/// The bits of each variable that is a constant.
pub type Constants = FxHashMap<Var, u32>;

pub fn constants(code: &Code) -> Constants {
    let mut constants = Constants::default();
    Code::walk(&code.setup, &mut |step| {
        if let Step::Set(
            var,
            Source::Load {
                memory: Memory::Uniforms,
                first,
                index: None,
                ..
            },
        ) = *step
            && let Some(&Uniform::Const(bits)) = code.uniforms.get(first as usize)
        {
            constants.insert(var, bits);
        }
    });
    constants
}
