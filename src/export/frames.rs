//! A whole file for each engine: the translated code with its inputs and its entry point.

use super::print::{Printer, float, names};
use super::read::{MOST_UNIFORMS, Uniforms, read};
use super::tree::{Dialect, Lod, Op, Role, Stmt, Var};
use super::{ExportError, Options, adapt, notice, switches, tidy};
use crate::front::{self, Module, bindings};
use crate::picture::{Dimension, Filter, Wrap};
use crate::source::{Alpha, Wire};
use crate::{Choice, Shader};

/// Where a shader is to run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Engine {
    Shadertoy,
    OpenGl,
    WebGpu,
    Direct3d,
    Godot,
}

pub struct Translation {
    pub text: String,
    /// The name of each wire's uniform, with the wire's index, in source order.
    pub uniforms: Vec<(String, usize)>,
    pub channels: Vec<usize>,
}

pub fn translate(
    shader: &Shader,
    engine: Engine,
    uniforms: Uniforms,
    options: &Options,
) -> Result<Translation, ExportError> {
    let (module, wires) = (shader.module(), shader.wires());
    let dialect = match engine {
        Engine::Shadertoy | Engine::OpenGl => Dialect::Glsl,
        Engine::WebGpu => Dialect::Wgsl,
        Engine::Direct3d => Dialect::Hlsl,
        Engine::Godot => Dialect::Godot,
    };
    let dimension = |channel: usize| module.pass.feeds[channel].dimension();
    let channels = Vec::from_iter((0..bindings::CHANNELS).filter(|&at| module.channels()[at]));
    if dialect != Dialect::Glsl && channels.iter().any(|&at| dimension(at) != Dimension::Flat) {
        return Err(ExportError::lacking("a cube map or a volume"));
    }
    let alpha = match shader.source().alpha() {
        // A buffer keeps all four numbers.
        Alpha::Ignore if shader.source().has_buffers() => Alpha::Straight,
        alpha => alpha,
    };
    let work = || {
        let mut program = read(shader, uniforms, dialect)?;
        tidy::tidy(&mut program, dialect);
        switches::replace_unsupported(&mut program, dialect);
        if dialect != Dialect::Glsl {
            adapt::flip_rows(&mut program);
        }
        if dialect == Dialect::Wgsl {
            adapt::spell_out_infinities(&mut program);
        }
        if options.linear {
            adapt::give_linear_light(&mut program);
        }
        program.rewrite(tidy::polish);
        names::assign(
            &mut program,
            dialect,
            if engine == Engine::Shadertoy {
                "mainImage"
            } else {
                ""
            },
        );
        if dialect == Dialect::Godot {
            tidy::pass_as_parameters(&mut program);
        }
        tidy::declare_locals(&mut program);

        Frame::new(
            Printer::new(&program, dialect),
            module,
            wires,
            channels,
            options,
        )
        .write(engine, notice(shader.source(), "//"), alpha)
    };
    front::on_deep_stack(work).unwrap_or(Err(ExportError::Failed))
}

struct Frame<'a> {
    printer: Printer<'a>,
    module: &'a Module,
    options: &'a Options,
    /// Those that the code reads, but for `iResolution`, which every frame declares.
    inputs: Vec<Var>,
    uniforms: Vec<Uniform<'a>>,
    channels: Vec<usize>,
}

/// A float or a vector of wires.
struct Uniform<'a> {
    name: &'a str,
    /// Its name with its type.
    declarator: String,
    first: usize,
    wires: &'a [Wire],
}

impl Uniform<'_> {
    fn values(&self) -> String {
        Vec::from_iter(self.wires.iter().map(|wire| float(wire.value))).join(", ")
    }
}

impl<'a> Frame<'a> {
    fn new(
        printer: Printer<'a>,
        module: &'a Module,
        wires: &'a [Wire],
        channels: Vec<usize>,
        options: &'a Options,
    ) -> Self {
        let (mut inputs, mut uniforms) = (Vec::new(), Vec::new());
        for var in printer.used() {
            let variable = &printer.program[var];
            match variable.role {
                Role::Input if variable.name != "iResolution" => inputs.push(var),
                Role::Wire(first) => uniforms.push(Uniform {
                    name: &variable.name,
                    declarator: printer.variable(var),
                    first,
                    wires: &wires[first..first + variable.ty.width()],
                }),
                _ => {}
            }
        }
        // The widest first, which packs them alike in every language.
        inputs.sort_by_key(|&var| {
            (
                std::cmp::Reverse(printer.program[var].ty.width()),
                &printer.program[var].name,
            )
        });
        uniforms.sort_by_key(|uniform| uniform.first);
        Self {
            printer,
            module,
            options,
            inputs,
            uniforms,
            channels,
        }
    }

    fn write(
        self,
        engine: Engine,
        mut notice: String,
        alpha: Alpha,
    ) -> Result<Translation, ExportError> {
        let (head, tail) = match engine {
            Engine::Shadertoy => (self.glsl_uniforms(), include_str!("entries/shadertoy.glsl")),
            Engine::OpenGl => (self.opengl_head(), include_str!("entries/opengl.frag")),
            Engine::WebGpu => (self.webgpu_head(), include_str!("entries/webgpu.wgsl")),
            Engine::Direct3d => (self.direct3d_head(), include_str!("entries/direct3d.hlsl")),
            Engine::Godot => (
                self.godot_head(alpha),
                include_str!("entries/godot.gdshader"),
            ),
        };
        // WebGL takes `#version` on the first line only.
        let version = if engine == Engine::OpenGl {
            "#version 300 es\n"
        } else {
            ""
        };
        if alpha != Alpha::Ignore && !notice.contains("@alpha") {
            notice += &format!("// @alpha {}\n", alpha.label());
        }
        let mut paragraphs = vec![
            version.to_owned() + &notice,
            head,
            self.printer.code()?,
            match alpha {
                Alpha::Ignore => tail.to_owned(),
                _ => tail.replace(".rgb, 1.0)", ")"),
            },
        ];
        if self.uniforms.len() == MOST_UNIFORMS {
            paragraphs.insert(
                2,
                format!("// Free wires beyond these {MOST_UNIFORMS} are written as numbers.\n"),
            );
        }
        paragraphs.retain(|paragraph| !paragraph.is_empty());
        let uniforms = self
            .uniforms
            .iter()
            .map(|uniform| (uniform.name.to_owned(), uniform.first))
            .collect();
        Ok(Translation {
            text: paragraphs.join("\n"),
            uniforms,
            channels: self.channels,
        })
    }

    fn each_input(&self, line: impl Fn(&str, String) -> String) -> String {
        let name = |var: Var| self.printer.program[var].name.as_str();
        self.inputs
            .iter()
            .map(|&var| line(name(var), self.printer.variable(var)) + "\n")
            .collect()
    }

    /// The value of an input that tells how fast the host runs. Few hosts other than Shadertoy have these.
    fn rate(&self, name: &str) -> Option<String> {
        let inputs = &self.options.inputs;
        Some(float(match name {
            "iTimeDelta" => inputs.time_delta,
            "iFrameRate" => inputs.frame_rate,
            "iSampleRate" => inputs.sample_rate,
            _ => return None,
        }))
    }

    /// A member of a uniform block has no initial value, so a comment gives the one that it needs.
    fn input_members(&self, end: char) -> String {
        self.each_input(|name, input| match self.rate(name) {
            Some(value) => format!("    {input}{end} // = {value}"),
            None => format!("    {input}{end}"),
        })
    }

    fn each_uniform(&self, line: impl Fn(&Uniform) -> String) -> String {
        self.uniforms
            .iter()
            .map(|uniform| line(uniform) + "\n")
            .collect()
    }

    fn each_channel(&self, line: impl Fn(usize) -> String) -> String {
        self.channels
            .iter()
            .map(|&channel| line(channel) + "\n")
            .collect()
    }

    /// `open`, the lines of the uniforms and `close`, or nothing if there are none.
    fn uniform_block(&self, open: &str, end: char, close: &str) -> String {
        match self.each_uniform(|uniform| {
            format!("    {}{end} // = {}", uniform.declarator, uniform.values())
        }) {
            lines if lines.is_empty() => lines,
            lines => format!("\n{open}\n{lines}{close}\n"),
        }
    }

    fn has(&self, test: impl Fn(&Op) -> bool) -> bool {
        let mut found = false;
        self.printer.program.inspect(|expr| found |= test(&expr.op));
        found
    }

    /// GLSL ES gives a uniform no value, so a comment does, in the form that shaderfit reads.
    fn glsl_uniforms(&self) -> String {
        self.each_uniform(|uniform| {
            format!("uniform {}; // = {}", uniform.declarator, uniform.values())
        })
    }

    /// The names with `u_` are those that glslViewer and glslCanvas fill in.
    fn opengl_head(&self) -> String {
        let inputs = self.each_input(|name, input| match name {
            "iTime" => "uniform float u_time;\n#define iTime u_time".to_owned(),
            _ if let Some(value) = self.rate(name) => format!("const {input} = {value};"),
            _ => format!("uniform {input};"),
        });
        let channels = self.each_channel(|n| {
            let kind = self.module.pass.feeds[n].dimension().in_glsl();
            format!("uniform highp sampler{kind} u_tex{n};\n#define iChannel{n} u_tex{n}")
        });
        format!(
            "precision highp float;\nprecision highp int;\n\n\
             uniform vec2 u_resolution;\n#define iResolution vec3(u_resolution, 1.0)\n\
             {inputs}{channels}{}out vec4 outColor;\n",
            self.glsl_uniforms()
        )
    }

    fn webgpu_head(&self) -> String {
        let has_derivatives = self.has(|op| {
            matches!(
                op,
                Op::Derivative(_) | Op::Sample(_, Lod::Implicit | Lod::Bias)
            )
        });
        let diagnostic = if has_derivatives {
            "diagnostic(off, derivative_uniformity);\n\n"
        } else {
            ""
        };
        let inputs = self.input_members(',');
        let close = format!(
            "}}\n@group(0) @binding({}) var<uniform> wires: Wires;",
            bindings::WIRES
        );
        let wires = self.uniform_block("struct Wires {", ',', &close);
        let channels = self.each_channel(|n| {
            let [texture, sampler] =
                [bindings::TEXTURES, bindings::SAMPLERS].map(|first| first as usize + n);
            format!(
                "@group(0) @binding({texture}) var iChannel{n}: texture_2d<f32>;\n\
                 @group(0) @binding({sampler}) var iSampler{n}: sampler;"
            )
        });
        format!(
            "{diagnostic}struct Inputs {{\n    iResolution: vec3f,\n{inputs}}}\n\
             @group(0) @binding({}) var<uniform> inputs: Inputs;\n{channels}{wires}",
            bindings::INPUTS
        )
    }

    fn direct3d_head(&self) -> String {
        let inputs = self.input_members(';');
        let wires = self.uniform_block("cbuffer Wires : register(b1) {", ';', "};");
        let channels = self.each_channel(|n| format!("Texture2D iChannel{n} : register(t{n});\nSamplerState iSampler{n} : register(s{n});"));
        let measures = self.has(|op| matches!(op, Op::ChannelSize(_)));
        let size = if measures {
            concat!("\n", include_str!("entries/channel_size.hlsl"))
        } else {
            ""
        };
        format!(
            "cbuffer Inputs : register(b0) {{\n    float3 iResolution;\n{inputs}}};\n{channels}{wires}{size}"
        )
    }

    fn godot_head(&self, alpha: Alpha) -> String {
        let Options { size, inputs, .. } = self.options;
        let vector = |values: [f32; 4]| format!("vec4({})", values.map(float).join(", "));
        let declared = self.each_input(|name, input| {
            let value = match name {
                "iTime" => Some(float(inputs.time)),
                "iFrame" => Some(inputs.frame.to_string()),
                "iMouse" => Some(vector(inputs.mouse)),
                "iDate" => Some(vector(inputs.date)),
                _ => self.rate(name),
            };
            let preset = value.map(|value| format!(" = {value}"));
            format!("uniform {input}{};", preset.unwrap_or_default())
        });
        let mut needs = "";
        for function in &self.printer.program.functions {
            Stmt::walk(&function.body, &mut |statement| {
                if *statement == Stmt::Discard {
                    needs = " // Godot 4.4 or later, for `discard` outside `fragment`.";
                }
            });
        }
        let channels = self.each_channel(|n| {
            let (wrap, filter) = inputs.channels[n]
                .as_ref()
                .map(|channel| (channel.wrap, channel.filter))
                .unwrap_or_default();
            let repeat = if wrap == Wrap::Repeat {
                "enable"
            } else {
                "disable"
            };
            let filter = match filter {
                Filter::Mipmap => "linear_mipmap",
                Filter::Linear => "linear",
                Filter::Nearest => "nearest",
            };
            format!("uniform sampler2D iChannel{n} : repeat_{repeat}, filter_{filter};")
        });
        let wires = self.each_uniform(|uniform| {
            let (declarator, values) = (&uniform.declarator, uniform.values());
            match uniform.wires {
                [
                    Wire {
                        range: Some(range), ..
                    },
                ] => {
                    let [low, high] = [*range.start(), *range.end()].map(float);
                    format!("uniform {declarator} : hint_range({low}, {high}) = {values};")
                }
                [_] => format!("uniform {declarator} = {values};"),
                wires => format!("uniform {declarator} = vec{}({values});", wires.len()),
            }
        });
        let blend = match alpha {
            Alpha::Premultiplied => "\nrender_mode blend_premul_alpha;",
            _ => "",
        };
        format!(
            "shader_type canvas_item;{needs}{blend}\n\nuniform vec3 iResolution = vec3({}.0, {}.0, 1.0);\n{declared}{channels}{wires}",
            size.width, size.height
        )
    }
}
