//! Rewrites a tree until it reads like a person's code. No step changes what is computed.

mod declare;
mod effects;
mod flow;
mod fold;
mod globals;
mod parameters;
mod polish;

use super::tree::{Dialect, Program};

pub use self::declare::declare_locals;
pub use self::flow::continues;
pub use self::globals::pass_as_parameters;
pub use self::polish::polish;

pub fn tidy(program: &mut Program, dialect: Dialect) {
    globals::inline_mains(program);
    parameters::pass_by_value(program);
    fold::fold_temporaries(program);
    globals::read_uniforms_directly(program);
    globals::find_constants(program);
    globals::localise(program);
    parameters::skip_copies(program);
    fold::fold_temporaries(program);
    flow::finish(program);
    if dialect == Dialect::Wgsl {
        parameters::copy_the_written(program);
    }
}
