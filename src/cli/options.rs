//! Options that several commands share.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use clap::Args;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use shaderfit::export::read_wires;
use shaderfit::fit::{Estimator, Freedom, Loss, Temperatures};
use shaderfit::internals::autodiff::Family;
use shaderfit::internals::cpu::Cpu;
use shaderfit::internals::files;
use shaderfit::internals::front::bindings::CHANNELS;
use shaderfit::internals::passes::{PassName, Passes};
use shaderfit::picture::{Channel, Crop, Film, Filter, Media, Wrap};
use shaderfit::source::{Alpha, Attachment, Sampling, Setup, Source};
use shaderfit::{
    Choice, Device, Devices, Inputs, Picture, Runtime, Settings, Shader, Size, Target,
};

use super::{check_outputs, misuse};

/// All that defines a loss, but for the shader and the pictures.
#[derive(Args)]
pub struct ObjectiveOptions {
    #[command(flatten)]
    pub wires: WireOptions,
    #[command(flatten)]
    pub gradient: GradientOptions,
    #[command(flatten)]
    picture: PictureOptions,
    #[command(flatten)]
    pub inputs: InputOptions,
    #[command(flatten)]
    pub device: DeviceOptions,
}

impl ObjectiveOptions {
    /// Compiles the shader, if there is one, while the pictures are read.
    pub fn load(
        &self,
        shader: Option<&Path>,
        pictures: &[PathBuf],
    ) -> Result<(Option<Shader>, Vec<Target>)> {
        let source = shader.map(|path| self.inputs.source(path)).transpose()?;
        let target = |(nth, path): (usize, &PathBuf)| {
            let inputs = self
                .inputs
                .inputs_of(source.as_ref(), nth, pictures.len())?;
            self.picture.targets(path, inputs, source.is_some())
        };
        let (shader, targets): (_, Result<Vec<_>>) = rayon::join(
            || source.clone().map(Shader::new).transpose(),
            || pictures.iter().enumerate().map(target).collect(),
        );
        Ok((shader?, targets?.concat()))
    }

    /// The files that these options read.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.inputs.files().chain(self.picture.mask.as_deref())
    }

    pub fn settings(&self) -> Result<Settings> {
        Ok(Settings {
            freedom: self.wires.free,
            loss: self.gradient.loss,
            estimator: self.gradient.estimator,
            temperatures: self.gradient.temperatures(),
            runtime: self.device.runtime()?,
            ..Settings::default()
        })
    }
}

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
    fn inputs_of(&self, source: Option<&Source>, nth: usize, pictures: usize) -> Result<Inputs> {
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

#[derive(Args)]
#[command(next_help_heading = "The picture")]
struct PictureOptions {
    /// Counts each pixel by how bright it is in this picture
    #[arg(long, value_name = "PICTURE")]
    mask: Option<PathBuf>,
    /// Counts only the pixels in this rectangle
    #[arg(long, value_name = "WxH+X+Y")]
    crop: Option<Crop>,
    /// Fills transparent pixels with this colour, in 0..1; otherwise they do not count
    #[arg(long, value_name = "R,G,B", value_parser = numbers::<3>)]
    background: Option<[f32; 3]>,
    /// Stretches the picture to this size first, for a shader that was written for another aspect
    #[arg(long, value_name = "WxH")]
    size: Option<Size>,
}

impl PictureOptions {
    /// One for a still picture, and one for each frame of an animation if that is for a shader.
    fn targets(&self, path: &Path, inputs: Inputs, has_shader: bool) -> Result<Vec<Target>> {
        let mask = self.mask.as_ref().map(Picture::open).transpose()?;
        let prepare = |mut picture: Picture| {
            if let Some(background) = self.background {
                picture = picture.over(background);
            }
            if let Some(mask) = &mask {
                picture = picture.masked(mask);
            }
            if let Some(crop) = self.crop {
                picture = picture.within(crop);
            }
            match self.size {
                Some(size) => picture.resized(size),
                None => picture,
            }
        };
        match Film::open(path)? {
            Some(film) if has_shader => {
                let targets = Target::frames(&film, &inputs, prepare);
                return targets.map_err(|cause| anyhow!("{}: {cause}", path.display()));
            }
            Some(_) => eprintln!(
                "warning: a starter draws only the first frame of {}: give --shader to fit them all",
                path.display()
            ),
            None => {}
        }
        let picture = prepare(Picture::open(path)?).into();
        Ok(vec![Target { picture, inputs }])
    }
}

#[derive(Args)]
#[command(next_help_heading = "The loss and its gradient")]
pub struct GradientOptions {
    /// What is made small
    #[arg(long, default_value = "l2", value_parser = choice::<Loss>())]
    pub loss: Loss,
    /// How jumps get a gradient
    #[arg(long, default_value = "edges", value_parser = choice::<Estimator>())]
    pub estimator: Estimator,
    /// For all jumps, or for one family: step, sign, staircase or branch. At 0 a jump has no gradient
    #[arg(long, value_name = "[FAMILY=]T", value_parser = temperature)]
    temperature: Vec<(Option<Family>, f32)>,
}

impl GradientOptions {
    pub fn temperatures(&self) -> Temperatures {
        let last_for = |family: Option<Family>| {
            self.temperature
                .iter()
                .rfind(|given| given.0 == family)
                .map(|given| given.1)
        };
        shaderfit::internals::autodiff::PerFamily(
            Family::ALL.map(|family| last_for(Some(family)).or(last_for(None))),
        )
    }
}

#[derive(Args)]
#[command(next_help_heading = "The device")]
pub struct DeviceOptions {
    /// What does the work
    #[arg(long, default_value = "auto", value_parser = choice::<Device>())]
    pub device: Device,
    /// The GPU whose name holds this text
    #[arg(long, value_name = "NAME")]
    pub adapter: Option<String>,
    /// Runs the CPU's interpreter in place of machine code
    #[arg(long)]
    interpret: bool,
    /// Switches a pass of the compiler off
    #[arg(long, value_parser = choice::<PassName>(), value_name = "PASS", value_delimiter = ',')]
    without: Vec<PassName>,
}

impl DeviceOptions {
    pub fn devices(&self) -> Devices {
        Devices {
            cpu: if self.interpret {
                Cpu { instructions: None }
            } else {
                Cpu::default()
            },
            gpu: None,
            adapter: self.adapter.clone(),
            notify: Some(Arc::new(|notice| eprintln!("warning: {notice}"))),
        }
    }

    pub fn passes(&self) -> Passes {
        (self.without.iter().copied()).fold(Passes::default(), Passes::without)
    }

    pub fn runtime(&self) -> Result<Runtime> {
        Ok(Runtime {
            passes: self.passes(),
            ..self.devices().runtime(self.device)?
        })
    }
}

/// Reads one of an enum's names, and lists them in the help.
pub fn choice<T: Choice + Send + Sync>() -> impl TypedValueParser<Value = T> {
    let listed = |value: &T| {
        PossibleValue::new(value.label())
            .aliases(&value.get_serializations()[1..])
            .help(value.help())
    };
    PossibleValuesParser::new(T::VARIANTS.iter().map(listed))
        .try_map(|name| T::named(&name).ok_or("no such name"))
}

pub fn seconds(text: &str) -> Result<Duration, String> {
    text.parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or_else(|| format!("`{text}` is not a number of seconds"))
}

fn finite(text: &str) -> Result<f32, String> {
    text.trim()
        .parse()
        .ok()
        .filter(|number: &f32| number.is_finite())
        .ok_or_else(|| format!("`{text}` is not a number"))
}

fn numbers<const N: usize>(text: &str) -> Result<[f32; N], String> {
    text.split(',')
        .map(finite)
        .collect::<Result<Vec<_>, _>>()?
        .try_into()
        .map_err(|_| format!("give {N} numbers with commas between"))
}

fn mouse(text: &str) -> Result<[f32; 4], String> {
    match text.split(',').map(finite).collect::<Result<Vec<_>, _>>()?[..] {
        [x, y] => Ok([x, y, x, y]),
        [x, y, z, w] => Ok([x, y, z, w]),
        _ => Err("give 2 or 4 numbers with commas between".into()),
    }
}

fn temperature(text: &str) -> Result<(Option<Family>, f32), String> {
    let (family, number) = text
        .split_once('=')
        .map_or((None, text), |(family, number)| (Some(family), number));
    let family = family
        .map(|name| Family::named(name).ok_or("the families are step, sign, staircase and branch"))
        .transpose()?;
    Ok((
        family,
        Some(finite(number)?)
            .filter(|&number| number >= 0.0)
            .ok_or("a temperature cannot be negative")?,
    ))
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

#[derive(Args)]
pub struct WireOptions {
    /// Which numbers may move
    #[arg(long, value_name = "WHICH", default_value = "auto", value_parser = choice::<Freedom>())]
    pub free: Freedom,
}
