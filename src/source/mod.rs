//! A shader's text and its wires.
//!
//! [`Source::new`] tells the file's form (`forms`), preprocesses it (`preprocess`), matches its brackets
//! (`code`), finds its declarations (`outline`) and then its wires (`wires`). Tokens keep their place
//! in the file throughout, so writing values back is a splice of bytes.
//!
//! ```
//! use shaderfit::source::Source;
//!
//! let text = "void mainImage(out vec4 c, vec2 p) { float edge = 0.25; c = vec4(p.x -edge); }";
//! let source = Source::new("edge.glsl", text)?;
//! assert_eq!(source.wires()[0].name, "edge");
//! assert_eq!(source.with_values(&[0.5]).text(), text.replace("0.25", "0.5"));
//! # Ok::<(), shaderfit::source::SourceError>(())
//! ```

mod code;
mod diagnostic;
mod files;
mod flow;
mod forms;
mod hashes;
mod lexer;
pub mod limits;
mod notice;
pub(crate) mod outline;
pub(crate) mod passes;
mod preprocess;
pub mod vocabulary;
mod wires;

use std::borrow::Cow;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use self::code::Code;
pub use self::diagnostic::{Diagnostic, Place, SourceError};
pub use self::forms::{Form, Sampling};
pub use self::hashes::SineHashes;
pub use self::lexer::{Language, Token, TokenKind, lex};
use self::outline::Outline;
use self::wires::marks::Marks;
pub use self::wires::{ColourChannel, Doubt, Reason, Role, Wire};
pub(crate) use self::wires::{Lookup, Site};

/// A shader file and the wires in it. Clones share their contents.
#[derive(Clone, Debug)]
pub struct Source {
    name: String,
    /// Where its includes are.
    folder: Option<PathBuf>,
    bytes: Arc<[u8]>,
    wires: Arc<[Wire]>,
    /// That of the pass which is shown, or of the one that [`Source::passes`] gave this for.
    syntax: Arc<Syntax>,
    passes: Arc<[Arc<Syntax>]>,
}

/// What a compiler needs of one pass, none of which changes with the wires' values.
#[derive(Debug)]
pub(crate) struct Syntax {
    pub form: Form,
    /// The number in `#version`.
    pub version: Option<i64>,
    pub code: Code,
    pub outline: Outline,
    /// In the order of the code.
    pub sites: Vec<Site>,
    pub sampling: [Sampling; limits::CHANNELS],
    pub pass: passes::Pass,
    /// The lines of the comments at the top of the file.
    pub notice: Vec<String>,
    has_marks: bool,
}

impl Syntax {
    /// Also gives the wires that the pass sees, to which its sites refer.
    fn new(unit: forms::Unit) -> Result<(Syntax, Vec<Wire>), Diagnostic> {
        let forms::Unit {
            form,
            files,
            own,
            notes,
            ..
        } = unit;
        let language = form.language();
        let marks = Marks::read(&files, &own, language)?;
        let notice = notice::read(&files, &own, language);
        let code = Code::new(files, unit.tokens)?;
        let outline = Outline::new(&code, language)?;
        let (wires, sites) = wires::find(&code, &outline, &notes, &marks, language);
        let syntax = Syntax {
            form,
            version: notes.version,
            code,
            outline,
            sites,
            sampling: unit.sampling,
            pass: unit.pass,
            notice,
            has_marks: marks.any_fit(),
        };
        Ok((syntax, wires))
    }
}

impl Source {
    /// Reads a shader, which may include files from its own folder and below.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, SourceError> {
        let path = path.as_ref();
        let name = path.display().to_string();
        let bytes =
            preprocess::read_limited(path).map_err(|cause| Diagnostic::of_file(&name, cause))?;
        let folder = path
            .parent()
            .filter(|folder| !folder.as_os_str().is_empty());
        Self::in_folder(&name, bytes, Some(folder.unwrap_or(Path::new("."))))
    }

    /// Takes a shader that lies in no folder, and so can include nothing. `name` stands in messages.
    pub fn new(name: &str, bytes: impl Into<Vec<u8>>) -> Result<Self, SourceError> {
        Self::in_folder(name, bytes.into(), None)
    }

    /// The same file after an edit: it keeps its name, and the folder of its includes.
    pub fn with_bytes(&self, bytes: impl Into<Vec<u8>>) -> Result<Self, SourceError> {
        Self::in_folder(&self.name, bytes.into(), self.folder.as_deref())
    }

    /// Takes a shader that may include files from `folder` and below.
    pub fn in_folder(
        name: &str,
        bytes: Vec<u8>,
        folder: Option<&Path>,
    ) -> Result<Self, SourceError> {
        let read = |pass| forms::read(name, &bytes, folder, pass);
        let shown = read(None)?;
        let units = (0..shown.earlier)
            .map(|pass| read(Some(pass)))
            .chain([Ok(shown)]);
        let (mut passes, found): (Vec<_>, _) =
            (units.map(|unit| Syntax::new(unit?))).collect::<Result<_, _>>()?;
        let wires = wires::merge(found, &mut passes);
        let passes: Arc<[_]> = passes.into_iter().map(Arc::new).collect();
        Ok(Self {
            name: name.to_owned(),
            folder: folder.map(Path::to_owned),
            bytes: bytes.into(),
            wires: wires.into(),
            syntax: passes[passes.len() - 1].clone(),
            passes,
        })
    }

    /// What messages call the shader.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The file's contents, byte for byte.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The bytes for display. Spans count bytes, and suit this text only if those are UTF-8.
    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.bytes)
    }

    /// The files that it includes, directly or not.
    pub fn includes(&self) -> impl Iterator<Item = &Path> {
        self.syntax.code.files.included().map(Path::new)
    }

    /// The host that the shader was written for.
    pub fn form(&self) -> Form {
        self.syntax.form
    }

    /// In source order.
    pub fn wires(&self) -> &[Wire] {
        &self.wires
    }

    /// The value of every wire, free or fixed: the contents of the wire buffer.
    pub fn values(&self) -> Vec<f32> {
        self.wires.iter().map(|wire| wire.value).collect()
    }

    /// Whether any line is marked `@fit`.
    pub fn has_marks(&self) -> bool {
        self.syntax.has_marks
    }

    /// Whether a line `// @alpha premultiplied` says that its alpha counts, and that its colours are multiplied by it.
    pub fn is_premultiplied(&self) -> bool {
        let is_mark = |comment: &str| comment.split_whitespace().eq(["@alpha", "premultiplied"]);
        let text = self.text();
        let mut comments = text.lines().filter_map(|line| {
            line.trim_start_matches([' ', '\t', '\u{FEFF}'])
                .strip_prefix("//")
        });
        comments.any(is_mark)
    }

    /// The shader with one value for each wire written in. Only literals whose value changes are
    /// touched, and a value that is missing or not finite changes nothing. The wires keep their
    /// order, names and reasons.
    #[must_use]
    pub fn with_values(&self, values: &[f32]) -> Self {
        let (bytes, wires) = wires::write(&self.bytes, &self.wires, values);
        Self {
            bytes: bytes.into(),
            wires: wires.into(),
            ..self.clone()
        }
    }

    /// The same text, with the range that `range_of` gives each wire in place of its marked one.
    #[must_use]
    pub fn with_ranges(&self, range_of: impl Fn(&Wire) -> Option<RangeInclusive<f32>>) -> Self {
        let mut wires = self.wires.to_vec();
        for wire in &mut wires {
            wire.range = range_of(wire);
        }
        Self {
            wires: wires.into(),
            ..self.clone()
        }
    }

    pub(crate) fn syntax(&self) -> &Syntax {
        &self.syntax
    }
}
