# Made-up prices for the examples: dollars for an hour of an instance, and for a month of a GiB.
OnDemand: {c5.large: 0.10, c5.xlarge: 0.20, m5.xlarge: 0.22, n2-standard-4: 0.21}
Spot: {c5.xlarge: 0.08, m5.xlarge: 0.09}
Storage: {gp3: 0.09, pd-standard: 0.04, pd-balanced: 0.11}
