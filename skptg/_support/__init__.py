"""What every layer may use: compilation, parallel work and safe writing."""
