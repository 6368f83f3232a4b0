int2 channel_size(Texture2D channel) {
    uint width, height;
    channel.GetDimensions(width, height);
    return int2(width, height);
}
