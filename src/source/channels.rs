//! Which channel each of a shader's textures reads.

use super::code::Code;
use super::diagnostic::Diagnostic;
use super::limits::CHANNELS;
use super::outline::{Outline, Scope, Variable};
use super::vocabulary::is_sampler_type;

/// The name of the texture that reads each channel. A picture takes the digit that its name ends in,
/// or else the first channel left, and the buffers then take what remains. With `counts_unread`, a
/// picture that only another pass reads still has its channel.
pub(super) fn assign(
    code: &Code,
    outline: &Outline,
    is_buffer: impl Fn(&str) -> bool,
    counts_unread: bool,
) -> Result<[Option<String>; CHANNELS], Diagnostic> {
    let is_texture = |variable: &&Variable| {
        let ty = code.text(variable.ty.start);
        variable.scope == Scope::Global && (is_sampler_type(ty) || ty == "texture_2d")
    };
    let textures = outline.variables.iter().filter(is_texture);
    let (mut buffers, mut pictures): (Vec<_>, Vec<_>) =
        textures.partition(|texture| is_buffer(code.text(texture.name)));
    buffers.retain(|buffer| !buffer.uses.is_empty());
    pictures.retain(|picture| counts_unread || !picture.uses.is_empty());
    let mut names = [const { None }; CHANNELS];
    for (picture, channel) in std::iter::zip(&pictures, by_digits(code, &pictures)?) {
        names[channel] = (!picture.uses.is_empty()).then(|| code.text(picture.name).to_owned());
    }
    for buffer in buffers {
        let free = names.iter_mut().rfind(|name| name.is_none());
        *free.ok_or_else(|| too_many(code, buffer))? = Some(code.text(buffer.name).to_owned());
    }
    Ok(names)
}

fn too_many(code: &Code, texture: &Variable) -> Diagnostic {
    let cause = format!("a shader can read at most {CHANNELS} pictures and buffers");
    code.fault_at(texture.name, cause)
}

fn by_digits(code: &Code, textures: &[&Variable]) -> Result<Vec<usize>, Diagnostic> {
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
    std::iter::zip(textures, numbered)
        .map(|(texture, numbered)| {
            numbered
                .or_else(|| (0..CHANNELS).find(|&channel| take(channel)))
                .ok_or_else(|| too_many(code, texture))
        })
        .collect()
}
