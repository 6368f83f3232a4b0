//! How large a shader may be. Each limit lies well above what people write.

/// Bytes in a shader file, and in all that it includes.
pub const SOURCE_BYTES: usize = 8 << 20;
/// Tokens in a shader, and tokens that its macros produce along the way.
pub const TOKENS: usize = 2_000_000;
/// Files included, counting repeats.
pub const INCLUDES: usize = 1_000;
/// Includes within includes, and macro calls within the arguments of macro calls.
pub const EXPANSION_DEPTH: usize = 64;
/// Brackets within brackets, and statements within statements. Each `else if` and `?` is a level.
pub const NESTING: usize = 256;
/// Operators chained in one expression, each of which deepens its syntax tree.
pub const CHAINED_OPERATORS: usize = 10_000;
/// Functions in a shader. glslang's checks of the call graph take cubic time.
pub const FUNCTIONS: usize = 1_000;
/// Numbers in one array or struct of GLSL.
pub const VALUE_NUMBERS: usize = 1 << 20;
/// Elements listed for a GLSL array, unless they are all plain float literals.
pub const CONSTRUCTOR_ARGUMENTS: usize = 65_000;
/// Pictures that a shader reads.
pub const CHANNELS: usize = 4;
/// Bytes in one name or number.
pub const TOKEN_BYTES: usize = 256;
