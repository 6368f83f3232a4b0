//! The options that say what a shader is given: its clock, its pictures, and the files that go with it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Result, anyhow, bail};
use clap::Args;
use shaderfit::export::read_wires;
use shaderfit::internals::files;
use shaderfit::internals::front::bindings::CHANNELS;
use shaderfit::picture::{Channel, Filter, Media, Wrap};
use shaderfit::source::{Alpha, Attachment, Sampling, Setup, Source};
use shaderfit::{Choice, Inputs, Picture, Shader};

use super::options::{choice, finite};
use super::{check_outputs, misuse};

#[derive(Args)]
#[command(next_help_heading = "The shader's inputs")]
pub struct InputOptions {
    /// The shader's clock, `iTime`. A fit to several pictures takes one for each, with commas between [default: 0]
    #[arg(long, value_name = "SECONDS", value_delimiter = ',', allow_hyphen_values = true, value_parser = finite)]
    time: Vec<f32>,
    /// `iMouse`, in pixels from the bottom left. Z and W are where it was pressed, and default to X and Y
    #[arg(long, value_name = "X,Y[,Z,W]", allow_hyphen_values = true, value_parser = mouse)]
    mouse: Option<[f32; 4]>,
    /// `iFrame`. Buffers run frames 0 to N, 1/60 s apart, and then this and `--time` each imply the other [default: 0]
    #[arg(long, value_name = "N")]
    frame: Option<i32>,
    /// Where the pictures, cube maps and volumes of a Shadertoy export are. Any that is absent gets a stand-in
    #[arg(long, value_name = "DIR")]
    media: Option<PathBuf>,
    /// The media once they are read, which all the targets then share.
    #[arg(skip)]
    found_media: OnceLock<Media>,
    /// Binds `iChannelN`, or the sampler called N, repeating and with mipmaps unless `,clamp`, `,mirror`, `,linear` or `,nearest` follows or the shader or its host says otherwise. Repeat it for each of several pictures
    #[arg(long, value_name = "N=PICTURE", value_parser = channel)]
    channel: Vec<ChannelOption>,
    /// Takes the wires' values from a file that `export --to json` wrote
    #[arg(long, value_name = "FILE")]
    wires: Option<PathBuf>,
    /// A JSON object from the uniforms' names to their values. A fit then moves those, and writes the JSON
    #[arg(long, value_name = "FILE")]
    pub values: Option<PathBuf>,
    /// The vertex shader that gives the varyings. It draws the quad from -1 to 1
    #[arg(long, value_name = "FILE")]
    vertex: Option<PathBuf>,
    /// One more folder that `#include` may reach. It can be repeated
    #[arg(long, value_name = "DIR")]
    include: Vec<PathBuf>,
    /// What the shader's alpha means. Left out, a line `// @alpha` or the shader's host decides
    #[arg(long, value_name = "KIND", value_parser = choice::<Alpha>())]
    alpha: Option<Alpha>,
}

#[derive(Clone)]
struct ChannelOption {
    /// A channel's number, or a sampler's name.
    name: String,
    path: PathBuf,
    wrap: Option<Wrap>,
    filter: Option<Filter>,
    /// The file once it is opened, which all the targets that read it then share.
    picture: OnceLock<Arc<Picture>>,
}

impl ChannelOption {
    /// `None` for a sampler that the shader never reads.
    fn index(&self, source: Option<&Source>) -> Result<Option<usize>> {
        let name = self.name.as_str();
        let names = source.map(Source::channel_names).unwrap_or_default();
        let by_name = names.iter().position(|own| own.as_deref() == Some(name));
        let number = name.trim_start_matches("iChannel").parse().ok();
        match by_name.or(number) {
            Some(CHANNELS..) => Err(misuse("the channels are 0 to 3")),
            None if !source.is_some_and(|source| source.has_uniform(name)) => {
                let read = Vec::from_iter(names.iter().flatten().map(|name| format!(", `{name}`")));
                let read = read.concat();
                Err(misuse(&format!(
                    "--channel {name}: the channels are 0 to 3{read}"
                )))
            }
            index => Ok(index),
        }
    }

    fn picture(&self) -> Result<Arc<Picture>> {
        if let Some(picture) = self.picture.get() {
            return Ok(picture.clone());
        }
        let picture = Picture::open_texels(&self.path)?;
        Ok(self.picture.get_or_init(|| picture.into()).clone())
    }
}

impl InputOptions {
    /// The files that these options read.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        let channels = self.channel.iter().map(|channel| &*channel.path);
        let others = [&self.wires, &self.values, &self.vertex];
        channels.chain(others.into_iter().filter_map(Option::as_deref))
    }

    pub fn has_channel(&self) -> bool {
        !self.channel.is_empty()
    }

    /// Whether any option that only a shader can use is given.
    pub fn need_a_shader(&self) -> bool {
        let has_file = self.values.is_some() || self.vertex.is_some();
        has_file || self.alpha.is_some() || !self.include.is_empty()
    }

    /// Refuses an output that would replace the shader at `path`, or a file that is read with it.
    pub fn check_output(&self, output: &Path, path: &Path, shader: &Shader) -> Result<()> {
        let names = shader
            .source()
            .media()
            .into_iter()
            .flat_map(|name| name.files());
        let media = Vec::from_iter(names.filter_map(|name| Some(self.media.as_ref()?.join(name))));
        let inputs = self.files().chain(shader.source().includes()).chain([path]);
        check_outputs(&[output], inputs.chain(media.iter().map(|file| &**file)))
    }

    pub fn shader(&self, path: &Path) -> Result<Shader> {
        Ok(Shader::new(self.source(path)?)?)
    }

    pub fn source(&self, path: &Path) -> Result<Source> {
        if let Some(folder) = self.include.iter().find(|folder| !folder.is_dir()) {
            bail!("{}: there is no such folder", folder.display());
        }
        let setup = Setup {
            vertex: self.vertex.as_ref().map(Attachment::open).transpose()?,
            values: self.values.as_ref().map(Attachment::open).transpose()?,
            includes: self.include.clone(),
            alpha: self.alpha,
        };
        let mut source = Source::open_with(path, setup)?;
        for warning in source.warnings() {
            eprintln!("warning: {warning}");
        }
        if let Some(path) = &self.wires {
            let named = |cause: &dyn std::fmt::Display| anyhow!("{}: {cause}", path.display());
            let json = files::read(path).map_err(|cause| named(&cause))?;
            source = read_wires(&source, &json).map_err(|cause| named(&cause))?;
        }
        Ok(source)
    }

    pub fn inputs(&self, source: &Source) -> Result<Inputs> {
        self.inputs_of(Some(source), 0, 1)
    }

    /// The inputs of the `nth` of so many pictures.
    pub fn inputs_of(
        &self,
        source: Option<&Source>,
        nth: usize,
        pictures: usize,
    ) -> Result<Inputs> {
        // What is given once is for all the pictures.
        let place = |option: &str, given: usize| match given {
            ..=1 => Ok(0),
            _ if given == pictures => Ok(nth),
            _ if pictures == 1 => Err(misuse(&format!("give {option} only once"))),
            _ => Err(misuse(&format!(
                "give {option} once, or once for each of the {pictures} pictures"
            ))),
        };
        let time = self.time.get(place("--time", self.time.len())?).copied();
        let mut inputs = Inputs {
            mouse: self.mouse.unwrap_or_default(),
            ..Inputs::at(time, self.frame, source.is_some_and(Source::has_buffers))
        };
        let indices = self.channel.iter().map(|given| given.index(source));
        let indices = indices.collect::<Result<Vec<_>>>()?;
        for (index, channel) in inputs.channels.iter_mut().enumerate() {
            let given: Vec<_> = std::iter::zip(&self.channel, &indices)
                .filter_map(|(given, &own)| (own == Some(index)).then_some(given))
                .collect();
            if let Some(given) = given.get(place(&format!("--channel {index}"), given.len())?) {
                let asked = source.map_or(Sampling::default(), |source| source.sampling()[index]);
                let first = self.channel.iter().find(|other| other.path == given.path);
                *channel = Some(Channel {
                    picture: first.unwrap_or(given).picture()?,
                    wrap: given.wrap.unwrap_or(asked.wrap),
                    filter: given.filter.unwrap_or(asked.filter),
                });
            }
        }
        if let Some(source) = source {
            self.add_media(source, &mut inputs)?;
        }
        Ok(inputs)
    }

    fn add_media(&self, source: &Source, inputs: &mut Inputs) -> Result<()> {
        if let Some(media) = self.found_media.get() {
            inputs.media = media.clone();
            return Ok(());
        }
        if let Some(folder) = &self.media {
            inputs.media = Media::open(folder, &inputs.absent_media(source))?;
        }
        for absent in inputs.absent_media(source) {
            eprintln!(
                "warning: a stand-in is drawn for {}: put that file in a folder, and add `--media FOLDER`",
                absent.file
            );
        }
        self.found_media.get_or_init(|| inputs.media.clone());
        Ok(())
    }
}

fn mouse(text: &str) -> Result<[f32; 4], String> {
    match text.split(',').map(finite).collect::<Result<Vec<_>, _>>()?[..] {
        [x, y] => Ok([x, y, x, y]),
        [x, y, z, w] => Ok([x, y, z, w]),
        _ => Err("give 2 or 4 numbers with commas between".into()),
    }
}

fn channel(text: &str) -> Result<ChannelOption, String> {
    let (name, mut path) = text.split_once('=').ok_or("write it as N=PICTURE")?;
    let (mut wrap, mut filter) = (None, None);
    while let Some((rest, word)) = path.rsplit_once(',') {
        match (Wrap::named(word), Filter::named(word)) {
            (None, None) => break,
            named => (wrap, filter) = (named.0.or(wrap), named.1.or(filter)),
        }
        path = rest;
    }
    Ok(ChannelOption {
        name: name.into(),
        path: path.into(),
        wrap,
        filter,
        picture: OnceLock::new(),
    })
}
