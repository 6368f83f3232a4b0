//! Which channel each of a shader's textures reads.

use super::code::Code;
use super::diagnostic::Diagnostic;
use super::limits::CHANNELS;
use super::outline::{Outline, Scope, Variable};
use super::vocabulary::is_sampler_type;

/// The textures that a shader declares and reads.
pub(super) fn textures<'a>(code: &Code, outline: &'a Outline) -> Vec<&'a Variable> {
    let is_read = |variable: &&Variable| {
        let ty = code.text(variable.ty.start);
        let is_texture = is_sampler_type(ty) || ty == "texture_2d";
        variable.scope == Scope::Global && is_texture && !variable.uses.is_empty()
    };
    outline.variables.iter().filter(is_read).collect()
}

/// A channel for each texture: the digit that its name ends in, or else the first one left.
pub(crate) fn assign_channels(
    code: &Code,
    textures: &[&Variable],
) -> Result<Vec<usize>, Diagnostic> {
    let mut taken = [false; CHANNELS];
    let mut take = |channel: usize| {
        taken
            .get_mut(channel)
            .is_some_and(|taken| !std::mem::replace(taken, true))
    };
    let digit =
        |texture: &&Variable| Some(code.text(texture.name).chars().last()?.to_digit(10)? as usize);
    let numbered: Vec<Option<usize>> = textures
        .iter()
        .map(|texture| digit(texture).filter(|&channel| take(channel)))
        .collect();
    let too_many = |texture: &Variable| {
        code.fault_at(
            texture.name,
            format!("a shader can read at most {CHANNELS} pictures"),
        )
    };
    std::iter::zip(textures, numbered)
        .map(|(texture, numbered)| {
            numbered
                .or_else(|| (0..CHANNELS).find(|&channel| take(channel)))
                .ok_or_else(|| too_many(texture))
        })
        .collect()
}
