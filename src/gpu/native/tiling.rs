//! Lets a module draw one tile of a larger picture.

use naga::{
    AddressSpace, BinaryOperator, Expression, Function, GlobalVariable, Module, ResourceBinding,
    Span, Statement,
};

use crate::front::bindings;

/// The binding of a uniform `vec4<f32>` that is added to the position.
pub(super) const ORIGIN: u32 = bindings::SAMPLERS + bindings::CHANNELS as u32;

/// The module with a new entry point, which calls the old one at its position plus the tile's origin,
/// and gives the bits of the colour.
pub(super) fn with_origin(module: &Module) -> Module {
    const NOWHERE: Span = Span::UNDEFINED;
    let mut module = module.clone();
    let mut shade = std::mem::take(&mut module.entry_points[0].function);
    let mut entry = Function {
        arguments: shade.arguments.clone(),
        result: shade.result.clone(),
        ..Function::default()
    };
    let four_words = naga::Type {
        name: None,
        inner: naga::TypeInner::Vector {
            size: naga::VectorSize::Quad,
            scalar: naga::Scalar::U32,
        },
    };
    if let Some(result) = &mut entry.result {
        result.ty = module.types.insert(four_words, NOWHERE);
    }
    shade.arguments[0].binding = None;
    if let Some(result) = &mut shade.result {
        result.binding = None;
    }
    let origin = GlobalVariable {
        name: Some("tile_origin".to_owned()),
        space: AddressSpace::Uniform,
        binding: Some(ResourceBinding {
            group: 0,
            binding: ORIGIN,
        }),
        ty: shade.arguments[0].ty,
        init: None,
        memory_decorations: Default::default(),
    };
    let origin = module.global_variables.append(origin, NOWHERE);
    let shade = module.functions.append(shade, NOWHERE);

    let mut add = |expression| entry.expressions.append(expression, NOWHERE);
    let in_tile = add(Expression::FunctionArgument(0));
    let pointer = add(Expression::GlobalVariable(origin));
    let origin = add(Expression::Load { pointer });
    let position = add(Expression::Binary {
        op: BinaryOperator::Add,
        left: in_tile,
        right: origin,
    });
    let colour = add(Expression::CallResult(shade));
    let bits = add(Expression::As {
        expr: colour,
        kind: naga::ScalarKind::Uint,
        convert: None,
    });
    entry.body = naga::Block::from_vec(vec![
        Statement::Emit(naga::Range::new_from_bounds(origin, position)),
        Statement::Call {
            function: shade,
            arguments: vec![position],
            result: Some(colour),
        },
        Statement::Emit(naga::Range::new_from_bounds(bits, bits)),
        Statement::Return { value: Some(bits) },
    ]);
    module.entry_points[0].function = entry;
    module
}
