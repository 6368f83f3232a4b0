// Integers, a `switch`, and rows that count from the top.

cbuffer Inputs : register(b0) {
    float3 iResolution;
};

cbuffer Wires : register(b1) {
    float u_SHADE; // = 0.35
};

float4 main_2(float4 position) {
    float SHADE_value = u_SHADE;
    float level = 1.0;
    int t = (int)position.y - 8;
    switch (t - 3 * (t / 3)) {
        case -1: case 1: {
            level = SHADE_value;
            break;
        }
        default: {
            break;
        }
    }
    return float4((float3)level, 1.0);
}

float4 shade(float2 fragCoord) {
    float4 position = float4(fragCoord, 0.5, 1.0);
    return main_2(float4(float2(position.x, iResolution.y - position.y), 0.0, 1.0));
}

float4 main(float4 position : SV_Position) : SV_Target {
    return float4(shade(float2(position.x, iResolution.y - position.y)).rgb, 1.0);
}
