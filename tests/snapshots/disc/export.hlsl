// A hard edge, and a colour.

cbuffer Inputs : register(b0) {
    float3 iResolution;
};

cbuffer Wires : register(b1) {
    float u_CENTRE_x; // = 0.45
    float u_CENTRE_y; // = 0.55
    float u_COLOR_r; // = 0.9
    float u_COLOR_g; // = 0.4
    float u_COLOR_b; // = 0.2
};

static float2 CENTRE = (float2)0.0;
static float3 COLOR = (float3)0.0;

void mainImage(inout float4 fragColor, float2 fragCoord) {
    fragColor = (float4)0.0;
    float2 offset = fragCoord / (float2)iResolution.y - CENTRE;
    fragColor = float4(COLOR * step(dot(offset, offset), 0.09), 1.0);
}

float4 shade(float2 fragCoord) {
    float4 colour = (float4)0.0;
    CENTRE = float2(u_CENTRE_x, u_CENTRE_y);
    COLOR = float3(u_COLOR_r, u_COLOR_g, u_COLOR_b);
    mainImage(colour, fragCoord);
    return colour;
}

float4 main(float4 position : SV_Position) : SV_Target {
    return float4(shade(float2(position.x, iResolution.y - position.y)).rgb, 1.0);
}
