//! The public way to a shader's picture and its derivatives.

use super::{At, Cells, Clamping, Derivatives, Estimator, Plane, Sampling, Scene, Temperatures};
use crate::autodiff::PerFamily;
use crate::engine::{Cancel, Grid};
use crate::{Error, Inputs, Picture, Runtime, Shader, Size};

/// The most numbers in a Jacobian: 1 GiB of them.
const LARGEST_JACOBIAN: usize = 1 << 28;

/// What a [`Renderer`] can be told, besides its shader and its size.
#[derive(Clone, Default)]
pub struct RenderOptions {
    /// The time, the mouse and the channels.
    pub inputs: Inputs,
    /// For each wire, whether it is free. Left out, the shader's text decides.
    pub free: Option<Vec<bool>>,
    /// How jumps get their derivatives.
    pub estimator: Estimator,
    /// How far a jump is felt. Those left out are the estimator's usual one.
    pub temperatures: Temperatures,
    /// The device that does the work.
    pub runtime: Runtime,
    /// Ends a call early, with an error.
    pub cancel: Cancel,
}

/// A shader at one size, as a differentiable function from its free wires to an RGBA picture.
///
/// Values and gradients have one entry for each free wire, in source order. Pictures, cotangents
/// and the Jacobian's columns have one entry for each pixel, top row first. All four channels are
/// as the shader writes them, clamped to 0..1. Derivatives include the motion of hard edges.
///
/// ```
/// use shaderfit::{RenderOptions, Renderer, Shader, Size};
///
/// let text = "const float RADIUS = 20.0; // @fit
///     void mainImage(out vec4 colour, vec2 p) { colour = vec4(length(p - 32.0) < RADIUS); }";
/// let shader = Shader::from_text("disc.glsl", text)?;
/// let renderer = Renderer::new(&shader, Size::new(64, 64)?, &RenderOptions::default())?;
///
/// // The sum of alpha is the disc's area, which grows by its circumference.
/// let gradient = renderer.vjp(&renderer.values(), &[[0.0, 0.0, 0.0, 1.0]; 64 * 64])?;
/// assert!((gradient[0] - std::f32::consts::TAU * 20.0).abs() < 3.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Renderer {
    shader: Shader,
    free: Vec<usize>,
    derivatives: Derivatives<4>,
    temperatures: PerFamily<f32>,
}

impl Renderer {
    /// Each kernel is compiled by the first call that needs it.
    pub fn new(shader: &Shader, size: Size, options: &RenderOptions) -> Result<Renderer, Error> {
        let (size, inputs) = (Size::new(size.width, size.height)?, &options.inputs);
        let free = options.free.clone().unwrap_or_else(|| shader.unfixed());
        let scene = Scene::of_channels(4, shader, &free, inputs, size, &options.runtime)?;
        let is_free = |&wire: &usize| free[wire] && shader.wires()[wire].lifted;
        Ok(Renderer {
            shader: shader.clone(),
            free: (0..free.len()).filter(is_free).collect(),
            derivatives: Derivatives::new(scene, None, options.estimator, &options.cancel),
            temperatures: options.estimator.held_or_usual(options.temperatures),
        })
    }

    /// For each free wire, its index in [`Shader::wires`].
    pub fn free_wires(&self) -> &[usize] {
        &self.free
    }

    /// The values that the free wires have in the shader's text.
    pub fn values(&self) -> Vec<f32> {
        (self.free.iter())
            .map(|&wire| self.shader.wires()[wire].value)
            .collect()
    }

    /// The shader with these values written into its text.
    pub fn shader(&self, values: &[f32]) -> Result<Shader, Error> {
        self.shader.with_values(&self.of_all_wires(values)?)
    }

    /// The picture at these values.
    pub fn render(&self, values: &[f32]) -> Result<Picture, Error> {
        let Derivatives { scene, cancel, .. } = &self.derivatives;
        Ok(scene.render(&self.of_all_wires(values)?, cancel)?)
    }

    /// The vector-Jacobian product: the gradient of the sum of the picture times `cotangent`. Given
    /// a loss's derivative against each pixel, it is that loss's gradient against the wires.
    pub fn vjp(&self, values: &[f32], cotangent: &[[f32; 4]]) -> Result<Vec<f32>, Error> {
        let values = self.of_all_wires(values)?;
        Error::check_length("pixels of cotangent", cotangent.len(), self.size().area())?;
        let sampling = self.sampling(|pixel| cotangent[pixel]);
        let mut by_wire = vec![0.0; values.len()];
        (self.derivatives).vjp(&sampling, self.at(&values), &mut by_wire)?;
        Ok(self.free.iter().map(|&wire| by_wire[wire] as f32).collect())
    }

    /// For each free wire, the derivative of every pixel. More than 1 GiB of them is an error.
    pub fn jacobian(&self, values: &[f32]) -> Result<Vec<Vec<[f32; 4]>>, Error> {
        let values = self.of_all_wires(values)?;
        if self.free.len() * self.size().area() * 4 > LARGEST_JACOBIAN {
            return Err(Error::LargeJacobian);
        }
        let sampling = self.sampling(|_| [0.0; 4]);
        let (grid, cells) = (&sampling.grid, Cells::new(&sampling.grid, 4, 1, false));
        let columns: Vec<_> = self.free.iter().map(|&wire| (wire, 1.0)).collect();
        let (samples, at) = ((&sampling, &cells), self.at(&values));
        let planes = (self.derivatives).jacobian(samples, at, &columns, f32::INFINITY)?;
        let pixels = |plane: Plane| {
            let numbers: &[f32] = bytemuck::cast_slice(&plane);
            let pixel = |sample| {
                std::array::from_fn(|channel| numbers[channel * cells.channel + cells.of(sample)])
            };
            grid.along((0..grid.height).rev()).map(pixel).collect()
        };
        Ok(planes.into_iter().take(columns.len()).map(pixels).collect())
    }

    /// The size of the picture.
    pub fn size(&self) -> Size {
        self.derivatives.scene.size
    }

    fn at<'a>(&self, values: &'a [f32]) -> At<'a> {
        At {
            values,
            temperatures: self.temperatures,
            clamping: Clamping::Exact,
        }
    }

    fn of_all_wires(&self, values: &[f32]) -> Result<Vec<f32>, Error> {
        Error::check_length("free values", values.len(), self.free.len())?;
        let mut all = self.shader.values();
        (self.free.iter().zip(values)).for_each(|(&wire, &value)| all[wire] = value);
        Ok(all)
    }

    /// Every pixel, with the cotangent that its index in a picture gives.
    fn sampling(&self, cotangent: impl Fn(usize) -> [f32; 4] + Sync) -> Sampling {
        let grid = Grid::new(self.size().width as usize, self.size().height as usize);
        let batch = grid.batch(|x, y, real| {
            let [r, g, b, a] = if real {
                cotangent((grid.height - 1 - y) * grid.width + x)
            } else {
                [0.0; 4]
            };
            [x as f32 + 0.5, y as f32 + 0.5, f32::from(real), r, g, b, a]
        });
        let stride = [1.0; 2];
        Sampling {
            grid,
            batch,
            stride,
        }
    }
}
