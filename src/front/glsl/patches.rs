//! Replaces the SPIR-V instructions that naga misreads or refuses.

use std::error::Error;

use rspirv::binary::Assemble;
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{GlslStd450Op, Op, Word};

use super::infinities;

pub(super) fn patch(words: &[u32]) -> Result<Vec<u32>, Box<dyn Error>> {
    let mut module = rspirv::dr::load_words(words)?;
    let globals = &mut module.types_global_values;
    let float = globals
        .iter()
        .find(|ty| ty.class.opcode == Op::TypeFloat)
        .and_then(|ty| ty.result_id);
    let unsigned = unsigned_types(globals);
    let header = module
        .header
        .get_or_insert_with(|| rspirv::dr::ModuleHeader::new(0));
    let zero = |ty, id| Instruction::new(Op::ConstantNull, ty, id, Vec::new());
    let extended = |op: GlslStd450Op| Operand::LiteralExtInstInteger(op as u32);

    for block in module
        .functions
        .iter_mut()
        .flat_map(|function| &mut function.blocks)
    {
        // A function that ends without `return` gives one of these. Constants stand outside functions.
        let undefined = block
            .instructions
            .extract_if(.., |found| found.class.opcode == Op::Undef);
        globals.extend(undefined.map(|found| zero(found.result_type, found.result_id)));

        for found in &mut block.instructions {
            let (ty, id) = (found.result_type, found.result_id);
            let operands = &mut found.operands;
            match found.class.opcode {
                // GLSL leaves `%` of a negative number open, and naga would take this one through floats.
                Op::SMod => *found = Instruction::new(Op::SRem, ty, id, std::mem::take(operands)),
                // naga negates only signed numbers.
                Op::SNegate if ty.is_some_and(|ty| unsigned.contains(&ty)) => {
                    globals.push(zero(ty, Some(header.bound)));
                    operands.insert(0, Operand::IdRef(header.bound));
                    header.bound += 1;
                    *found = Instruction::new(Op::ISub, ty, id, std::mem::take(operands));
                }
                // And it normalises only vectors.
                Op::ExtInst if ty == float && operands[1] == extended(GlslStd450Op::Normalize) => {
                    operands[1] = extended(GlslStd450Op::FSign)
                }
                _ => {}
            }
        }
    }
    if let Some(float) = float {
        module = infinities::unfold(module, float)?;
    }
    Ok(module.assemble())
}

/// `uint` and its vectors.
fn unsigned_types(globals: &[Instruction]) -> Vec<Word> {
    let mut unsigned = Vec::new();
    for ty in globals {
        match (ty.class.opcode, ty.operands.as_slice()) {
            (Op::TypeInt, [_, Operand::LiteralBit32(0)]) => unsigned.extend(ty.result_id),
            (Op::TypeVector, [Operand::IdRef(component), _]) if unsigned.contains(component) => {
                unsigned.extend(ty.result_id)
            }
            _ => {}
        }
    }
    unsigned
}
