// The texture functions that rest on those of sampling.rs, which fills in the words in capitals and vecN.
vec4 sf_texelFetch(SAMPLER c, ivecN at, int level) {
    ivecN inside = clamp(at, ivecN(0), sf_textureSize(c, level) - 1);
    vec4 texel = sf_fetch(c, inside, level);
    return inside == at ? texel : vec4(0);
}
vec4 sf_texelFetchOffset(SAMPLER c, ivecN at, int level, ivecN o) { return sf_texelFetch(c, at + o, level); }

vecN sf_offset(SAMPLER c, vecN at, ivecN o, float level) { return at + vecN(o) / vecN(sf_textureSize(c, int(level))); }
vec4 sf_textureOffset(SAMPLER c, vecN at, ivecN o) { return sf_texture(c, sf_offset(c, at, o, 0.0)); }
vec4 sf_textureOffset(SAMPLER c, vecN at, ivecN o, float bias) { return sf_texture(c, sf_offset(c, at, o, 0.0), bias); }
vec4 sf_textureLodOffset(SAMPLER c, vecN at, float level, ivecN o) { return sf_textureLod(c, sf_offset(c, at, o, max(level, 0.0)), level); }
vec4 sf_textureGradOffset(SAMPLER c, vecN at, vecN dx, vecN dy, ivecN o) { return sf_textureGrad(c, sf_offset(c, at, o, 0.0), dx, dy); }

// Projections, once for each length of coordinate.
vec4 sf_textureProj(SAMPLER c, LONGER p) { return sf_texture(c, vecN(p) / p.LAST); }
vec4 sf_textureProj(SAMPLER c, LONGER p, float bias) { return sf_texture(c, vecN(p) / p.LAST, bias); }
vec4 sf_textureProjLod(SAMPLER c, LONGER p, float level) { return sf_textureLod(c, vecN(p) / p.LAST, level); }
vec4 sf_textureProjGrad(SAMPLER c, LONGER p, vecN dx, vecN dy) { return sf_textureGrad(c, vecN(p) / p.LAST, dx, dy); }
vec4 sf_textureProjOffset(SAMPLER c, LONGER p, ivecN o) { return sf_textureOffset(c, vecN(p) / p.LAST, o); }
vec4 sf_textureProjOffset(SAMPLER c, LONGER p, ivecN o, float bias) { return sf_textureOffset(c, vecN(p) / p.LAST, o, bias); }
vec4 sf_textureProjLodOffset(SAMPLER c, LONGER p, float level, ivecN o) { return sf_textureLodOffset(c, vecN(p) / p.LAST, level, o); }
vec4 sf_textureProjGradOffset(SAMPLER c, LONGER p, vecN dx, vecN dy, ivecN o) { return sf_textureGradOffset(c, vecN(p) / p.LAST, dx, dy, o); }
