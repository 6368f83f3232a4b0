// A loop that ends early, a helper with an `inout` parameter, and a global.

cbuffer Inputs : register(b0) {
    float3 iResolution;
    float iTime;
};

cbuffer Wires : register(b1) {
    float u_height; // = 0.7
    float u_advance_5; // = 0.5
};

static float height = 0.0;

void advance(inout float t, float slant) {
    t += u_advance_5 * (height - t * slant);
}

void mainImage(inout float4 fragColor, float2 fragCoord) {
    fragColor = (float4)0.0;
    height += iTime;
    float t = 0.0;
    for (int i = 0; i < 100; i += 1) {
        if (t > 4.0) {
            break;
        }
        advance(t, fragCoord.y / iResolution.y);
    }
    fragColor = float4((float3)(t / 4.0), 1.0);
}

float4 shade(float2 fragCoord) {
    float4 colour = (float4)0.0;
    height = u_height;
    mainImage(colour, fragCoord);
    return colour;
}

float4 main(float4 position : SV_Position) : SV_Target {
    return float4(shade(float2(position.x, iResolution.y - position.y)).rgb, 1.0);
}
