const { ISSUER: issuer, AUDIENCE: resource } = process.env;

export default { auth: issuer && { issuer, resource, jwksUri: `${issuer}/jwks` } };
