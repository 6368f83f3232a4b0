//! KodeLife, whose template passes the quad's attributes on in an interface block.

use super::{Host, Words};
use crate::source::files::Files;
use crate::source::{Alpha, Form};

const VERTEX: &str = "
in vec4 position; in vec3 normal; in vec2 texcoord;
out vec4 v_position; out vec3 v_normal; out vec2 v_texcoord;
void main() { gl_Position = v_position = position; v_normal = normal; v_texcoord = texcoord; }
";

pub(super) fn host(files: &mut Files, words: &Words) -> Option<Host> {
    let block = words.after("in VertexData {")?;
    let mut members = block.iter().take_while(|&&word| word != "}");
    members.any(|&word| word == "v_texcoord").then(|| Host {
        alpha: Alpha::Ignore,
        leaves_zero: true,
        vertex_text: Some(files.append(VERTEX)),
        ..Host::plain(Form::KodeLife)
    })
}
