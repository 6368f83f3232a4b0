// GLSL's texture functions, over sf_texture and sf_fetch. With one mip level, levels and gradients choose nothing.
ivec2 sf_textureSize(sf_Channel c, int level) { return ivec2(sf_inputs.channel_resolution[c.index].xy); }
vec4 sf_texelFetch(sf_Channel c, ivec2 at, int level) {
    ivec2 inside = clamp(at, ivec2(0), max(sf_textureSize(c, 0) - 1, 0));
    vec4 texel = sf_fetch(c, inside);
    return inside == at ? texel : vec4(0);
}
vec4 sf_texelFetchOffset(sf_Channel c, ivec2 at, int level, ivec2 offset) { return sf_texelFetch(c, at + offset, 0); }

vec4 sf_texture(sf_Channel c, vec2 uv, float bias) { return sf_texture(c, uv); }
vec4 sf_textureLod(sf_Channel c, vec2 uv, float level) { return sf_texture(c, uv); }
vec4 sf_textureGrad(sf_Channel c, vec2 uv, vec2 dx, vec2 dy) { return sf_texture(c, uv); }

vec4 sf_textureOffset(sf_Channel c, vec2 uv, ivec2 o) { return sf_texture(c, uv + vec2(o) / vec2(sf_textureSize(c, 0))); }
vec4 sf_textureOffset(sf_Channel c, vec2 uv, ivec2 o, float bias) { return sf_textureOffset(c, uv, o); }
vec4 sf_textureLodOffset(sf_Channel c, vec2 uv, float level, ivec2 o) { return sf_textureOffset(c, uv, o); }
vec4 sf_textureGradOffset(sf_Channel c, vec2 uv, vec2 dx, vec2 dy, ivec2 o) { return sf_textureOffset(c, uv, o); }

#define SF_PROJECTED(TYPE, LAST) \
vec4 sf_textureProj(sf_Channel c, TYPE p) { return sf_texture(c, p.xy / p.LAST); } \
vec4 sf_textureProj(sf_Channel c, TYPE p, float bias) { return sf_textureProj(c, p); } \
vec4 sf_textureProjLod(sf_Channel c, TYPE p, float level) { return sf_textureProj(c, p); } \
vec4 sf_textureProjGrad(sf_Channel c, TYPE p, vec2 dx, vec2 dy) { return sf_textureProj(c, p); } \
vec4 sf_textureProjOffset(sf_Channel c, TYPE p, ivec2 o) { return sf_textureOffset(c, p.xy / p.LAST, o); } \
vec4 sf_textureProjOffset(sf_Channel c, TYPE p, ivec2 o, float bias) { return sf_textureProjOffset(c, p, o); } \
vec4 sf_textureProjLodOffset(sf_Channel c, TYPE p, float level, ivec2 o) { return sf_textureProjOffset(c, p, o); } \
vec4 sf_textureProjGradOffset(sf_Channel c, TYPE p, vec2 dx, vec2 dy, ivec2 o) { return sf_textureProjOffset(c, p, o); }
SF_PROJECTED(vec3, z)
SF_PROJECTED(vec4, w)
#undef SF_PROJECTED
