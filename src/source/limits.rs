//! How large a shader may be. Each limit lies well above what people write.

/// Bytes in a shader file, and in all that it includes.
pub const SOURCE_BYTES: usize = 8 << 20;
/// Tokens in a shader, and tokens that its macros produce along the way.
pub const TOKENS: usize = 2_000_000;
/// Tokens of GLSL that are compiled, which those of tables are not. glslang needs a kilobyte for each.
pub const GLSL_TOKENS: usize = 400_000;
/// The same for WGSL, over which naga takes quadratic time.
pub const WGSL_TOKENS: usize = 100_000;
/// Numbers in all the uniforms of a shader.
pub const UNIFORM_NUMBERS: usize = 50_000;
/// Files included.
pub const INCLUDES: usize = 1_000;
/// Includes within includes, and macro calls within the arguments of macro calls.
pub const EXPANSION_DEPTH: usize = 64;
/// Brackets within brackets, and statements within statements. Each `else if` and `?` is a level.
pub const NESTING: usize = 256;
/// Operators chained in one expression, each of which deepens its syntax tree.
pub const CHAINED_OPERATORS: usize = 10_000;
/// Functions in a shader. glslang's checks of the call graph take cubic time.
pub const FUNCTIONS: usize = 1_000;
/// GLSL functions and prototypes of one name.
pub const OVERLOADS: usize = 100;
/// Pairs of a GLSL function and one that it calls.
pub const CALLS: usize = 5_000;
/// `case` labels in a GLSL shader.
pub const CASES: usize = 10_000;
/// Structs in a GLSL shader.
pub const STRUCTS: usize = 1_000;
/// Members of all those together.
pub const MEMBERS: usize = 10_000;
/// Dimensions of a GLSL array.
pub const DIMENSIONS: usize = 8;
/// The numbers in constants, each counted for every use of its constant.
pub const ELEMENT_COPIES: usize = 4_000_000;
/// Numbers in a GLSL array or struct, times the places where any of those are compared.
pub const COMPARED_NUMBERS: usize = 1 << 17;
/// Numbers in one array or struct of GLSL.
pub const VALUE_NUMBERS: usize = 1 << 20;
/// Elements listed for a GLSL array, unless they are all plain float literals.
pub const CONSTRUCTOR_ARGUMENTS: usize = 65_000;
pub use crate::picture::CHANNELS;
/// Passes in a shader, the shown one included.
pub const PASSES: usize = 32;
/// Bytes in one name or number.
pub const TOKEN_BYTES: usize = 256;
