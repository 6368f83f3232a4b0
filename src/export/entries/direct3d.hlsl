float4 main(float4 position : SV_Position) : SV_Target {
    return float4(shade(float2(position.x, iResolution.y - position.y)).rgb, 1.0);
}
