//! A shader's text and its wires.
//!
//! [`Source::new`] tells the file's form (`forms`), preprocesses it (`preprocess`), matches its brackets
//! (`code`) and finds its declarations (`outline`). `hosts`, `vertex` and `uniforms` edit that into one
//! plain shader, in which `wires` are found. Tokens keep their place in their file throughout, so
//! writing values back is a splice of bytes.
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

mod blocks;
mod channels;
mod code;
mod diagnostic;
mod edits;
mod files;
mod flow;
mod forms;
mod hashes;
mod hosts;
mod lexer;
pub mod limits;
mod notice;
pub(crate) mod outline;
pub(crate) mod passes;
mod preprocess;
mod setup;
pub(crate) mod sides;
mod uniforms;
mod vertex;
pub mod vocabulary;
mod wires;

use std::borrow::Cow;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use self::code::Code;
pub use self::diagnostic::{Diagnostic, Place, SourceError};
pub use self::forms::{Form, Sampling, Tab};
pub use self::hashes::SineHashes;
pub use self::lexer::{Language, Token, TokenKind, lex};
use self::outline::Outline;
pub use self::setup::{Alpha, Attachment, Setup};
pub(crate) use self::uniforms::{Declared, Input};
use self::wires::marks::Marks;
pub use self::wires::{ColourChannel, Doubt, Reason, Role, Wire};
pub(crate) use self::wires::{Lookup, Site};

/// A shader file and the wires in it. Clones share their contents.
#[derive(Clone, Debug)]
pub struct Source {
    name: String,
    /// Where its includes are.
    folder: Option<PathBuf>,
    /// The shader's own text.
    code: Arc<[u8]>,
    setup: Arc<Setup>,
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
    channels: [Option<String>; limits::CHANNELS],
    alpha: Alpha,
    warnings: Vec<String>,
}

impl Syntax {
    /// The channel of a texture that the shader declares and reads.
    pub fn channel_of(&self, texture: &outline::Variable) -> Option<usize> {
        let name = self.code.text(texture.name);
        (self.channels.iter()).position(|own| own.as_deref() == Some(name))
    }

    /// Also gives the wires that the pass sees, to which its sites refer.
    fn new(unit: forms::Unit, setup: &Setup) -> Result<(Syntax, Vec<Wire>), Diagnostic> {
        let (edits::Outlined { code, outline }, own) = (unit.shader, &unit.own);
        let language = unit.form.language();
        let mut marks = Marks::read(&code.files, own, language)?;
        if setup.values.is_some() {
            marks.keep_those_of_uniforms(&code, &outline);
        }
        let alpha = setup.alpha.or(Alpha::marked(&code.files, own, language)?);
        let (wires, sites) = wires::find(&code, &outline, &unit.notes, &marks, language);
        let syntax = Syntax {
            form: unit.form,
            version: unit.notes.version,
            notice: notice::read(&code.files, own, language),
            code,
            outline,
            sites,
            sampling: unit.sampling,
            pass: unit.pass,
            has_marks: marks.any_fit(),
            channels: unit.channels,
            alpha: alpha.unwrap_or(unit.alpha),
            warnings: unit.warnings,
        };
        Ok((syntax, wires))
    }
}

impl Source {
    /// Reads a shader, which may include files from its own folder and below.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, SourceError> {
        Self::open_with(path, Setup::default())
    }

    /// Reads a shader that goes with a vertex shader, values or more folders.
    pub fn open_with(path: impl AsRef<Path>, setup: Setup) -> Result<Self, SourceError> {
        let file = Attachment::open(path.as_ref())?;
        Self::with_setup(&file.name(), file.bytes.clone(), Some(file.folder()), setup)
    }

    /// Takes a shader that lies in no folder, and so can include nothing. `name` stands in messages.
    pub fn new(name: &str, bytes: impl Into<Vec<u8>>) -> Result<Self, SourceError> {
        Self::in_folder(name, bytes.into(), None)
    }

    /// The same shader after an edit of its [`Self::bytes`].
    pub fn with_bytes(&self, bytes: impl Into<Vec<u8>>) -> Result<Self, SourceError> {
        let mut edited = self.clone();
        edited.set_bytes(bytes.into());
        Self::with_setup(
            &self.name,
            edited.code,
            self.folder.as_deref(),
            Arc::unwrap_or_clone(edited.setup),
        )
    }

    /// Takes a shader that may include files from `folder` and below.
    pub fn in_folder(
        name: &str,
        bytes: Vec<u8>,
        folder: Option<&Path>,
    ) -> Result<Self, SourceError> {
        Self::with_setup(name, bytes.into(), folder, Setup::default())
    }

    /// The same for one that goes with a vertex shader, values or more folders.
    pub fn with_setup(
        name: &str,
        bytes: Arc<[u8]>,
        folder: Option<&Path>,
        setup: Setup,
    ) -> Result<Self, SourceError> {
        let read = |pass| forms::read(name, &bytes, folder, &setup, pass);
        let shown = read(None)?;
        let units = (0..shown.earlier)
            .map(|pass| read(Some(pass)))
            .chain([Ok(shown)]);
        let (mut passes, found): (Vec<_>, _) =
            (units.map(|unit| Syntax::new(unit?, &setup))).collect::<Result<_, _>>()?;
        let wires = wires::merge(found, &mut passes);
        let passes: Arc<[_]> = passes.into_iter().map(Arc::new).collect();
        Ok(Self {
            name: name.to_owned(),
            folder: folder.map(Path::to_owned),
            code: bytes,
            setup: setup.into(),
            wires: wires.into(),
            syntax: passes[passes.len() - 1].clone(),
            passes,
        })
    }

    /// What messages call the shader.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The file that holds the wires, byte for byte: the values file if there is one, or else the shader.
    pub fn bytes(&self) -> &[u8] {
        (self.setup.values.as_ref()).map_or(&self.code, |values| &values.bytes)
    }

    fn set_bytes(&mut self, bytes: Vec<u8>) {
        let values = Arc::make_mut(&mut self.setup).values.as_mut();
        *values.map_or(&mut self.code, |values| &mut values.bytes) = bytes.into();
    }

    /// What goes with the shader's text.
    pub fn setup(&self) -> &Setup {
        &self.setup
    }

    /// What its author should know, though the shader can be drawn.
    pub fn warnings(&self) -> &[String] {
        &self.syntax.warnings
    }

    /// Whether a GLSL shader declares a uniform of this name.
    pub fn has_uniform(&self, name: &str) -> bool {
        let declared = Declared::new(&self.syntax.code, &self.syntax.outline);
        declared.uniforms.contains_key(name)
    }

    /// The bytes for display. Spans count bytes, and suit this text only if those are UTF-8.
    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(self.bytes())
    }

    /// The files that it is made of and a fit never writes: its includes, its vertex shader, and with a
    /// values file the shader itself.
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

    /// What its alpha means: as its setup says, or else a line such as `// @alpha premultiplied`, or else its host.
    pub fn alpha(&self) -> Alpha {
        self.syntax.alpha
    }

    /// Whether its colours are multiplied by its alpha.
    pub fn is_premultiplied(&self) -> bool {
        self.alpha() == Alpha::Premultiplied
    }

    /// The shader with one value for each wire written in. Only literals whose value changes are
    /// touched, and a value that is missing or not finite changes nothing. A uniform that had no
    /// value gets one. The wires keep their order, names and reasons.
    #[must_use]
    pub fn with_values(&self, values: &[f32]) -> Self {
        let (bytes, wires) = wires::write(self.bytes(), &self.wires, values);
        let mut written = Self {
            wires: wires.into(),
            ..self.clone()
        };
        written.set_bytes(bytes);
        written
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
