//! glslang folds `log(float(0))` to an infinite constant, and naga refuses any that is not finite. So
//! such a constant is made from its bits by each function that uses it.

use rspirv::dr::{Builder, Error, Instruction, Module, Operand};
use rspirv::spirv::{FunctionControl, Op, Word};
use rustc_hash::FxHashSet;

pub(super) fn unfold(mut module: Module, float: Word) -> Result<Module, Error> {
    let mut ids = FxHashSet::default();
    let is_not_finite = |found: &mut Instruction| {
        let is = match (found.class.opcode, found.operands.as_slice()) {
            (Op::Constant, &[Operand::LiteralBit32(bits)]) => {
                found.result_type == Some(float) && !f32::from_bits(bits).is_finite()
            }
            (Op::ConstantComposite, _) => reads(found).any(|id| ids.contains(&id)),
            _ => false,
        };
        ids.extend(found.result_id.filter(|_| is));
        is
    };
    let globals = &mut module.types_global_values;
    let constants: Vec<_> = globals.extract_if(.., is_not_finite).collect();
    if constants.is_empty() {
        return Ok(module);
    }

    let mut builder = Builder::new_from_module(module);
    let unsigned = builder.type_int(32, 0);
    let from_bits = define_from_bits(&mut builder, float, unsigned)?;
    let computed = |constant: Instruction| {
        let (op, operands) = match constant.operands[..] {
            [Operand::LiteralBit32(bits)] => {
                let call = [from_bits, builder.constant_bit32(unsigned, bits)];
                (Op::FunctionCall, call.map(Operand::IdRef).into())
            }
            _ => (Op::CompositeConstruct, constant.operands),
        };
        Instruction::new(op, constant.result_type, constant.result_id, operands)
    };
    let steps: Vec<_> = constants.into_iter().map(computed).collect();

    let mut module = builder.module();
    for function in &mut module.functions {
        let mut needed: FxHashSet<Word> = function.all_inst_iter().flat_map(reads).collect();
        let first = &mut function.blocks[0].instructions;
        let after_variables = first.partition_point(|found| found.class.opcode == Op::Variable);
        // naga reads each function by itself, so several may define the same id.
        for step in steps.iter().rev() {
            if step.result_id.is_some_and(|id| needed.contains(&id)) {
                needed.extend(reads(step));
                first.insert(after_variables, step.clone());
            }
        }
    }
    Ok(module)
}

/// A bare cast would do for naga, but in a WGSL export it would be a constant again.
fn define_from_bits(builder: &mut Builder, float: Word, unsigned: Word) -> Result<Word, Error> {
    let signature = builder.type_function(float, [unsigned]);
    let function = builder.begin_function(float, None, FunctionControl::NONE, signature)?;
    let bits = builder.function_parameter(unsigned)?;
    builder.begin_block(None)?;
    let value = builder.bitcast(float, None, bits)?;
    builder.ret_value(value)?;
    builder.end_function()?;
    builder.name(function, "sf_fromBits");
    builder.name(bits, "bits");
    Ok(function)
}

fn reads(instruction: &Instruction) -> impl Iterator<Item = Word> {
    instruction.operands.iter().filter_map(Operand::id_ref_any)
}
